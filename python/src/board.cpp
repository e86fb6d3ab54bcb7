#include "bindings.hpp"
#include "convert.hpp"
#include "vtakit/driver/linux_board.hpp"

namespace vtakit::python {

void bind_board(nb::module_& m) {
  nb::class_<LoadedBitstream>(m, "LoadedBitstream", "What the FPGA now holds, and its clock.")
      .def_ro("design", &LoadedBitstream::design)
      .def_ro("part", &LoadedBitstream::part)
      .def_ro("clock_mhz", &LoadedBitstream::clock_mhz)
      .def("__repr__", [](const LoadedBitstream& self) {
        return nb::str("LoadedBitstream(design={!r}, part={!r}, clock_mhz={:.1f})")
            .format(self.design, self.part, self.clock_mhz);
      });

  m.def(
      "load_bitstream",
      [](const std::filesystem::path& path, std::optional<uint32_t> clock_mhz,
         const std::filesystem::path& board_root) {
        const nb::gil_scoped_release released;
        return load_bitstream(path, clock_mhz, {.root = board_root});
      },
      "path"_a, nb::kw_only(), "clock_mhz"_a = nb::none(), "board_root"_a = BoardOptions().root,
      "Programs the board's FPGA with a .bit file and sets its clock, as `vtakit board load` "
      "does.");
}

}  // namespace vtakit::python
