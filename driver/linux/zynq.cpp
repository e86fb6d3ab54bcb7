#include "zynq.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <array>

#include "vtakit/driver/mmio.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::board {
namespace {

constexpr std::array kFamilies{
    Family{"Zynq-7000", "xlnx,zynq-7000", false, kZynq7000Registers, uint64_t{1} << 30},
    Family{"Zynq UltraScale+", "xlnx,zynqmp", true, kUltraScaleRegisters, uint64_t{1} << 31},
};

}  // namespace

Zynq::Zynq(Path root) : root_(std::move(root)) {
  const Path file = device_tree() / "compatible";
  const bool has_tree = is_present(file);
  const std::string names = '\0' + (has_tree ? read_attribute(file) : "");
  for (const Family& family : kFamilies) {
    if (names.find('\0' + std::string(family.compatible) + '\0') != std::string::npos) {
      family_ = &family;
    }
  }
  if (family_ != nullptr) return;
  throw Error(fmt::format("this is not a Zynq board: {} {}; run on the board, or use --backend sim",
                          file.string(), has_tree ? "names another chip" : "does not exist"));
}

std::string Zynq::model() const {
  const Path file = device_tree() / "model";
  return is_present(file) ? read_line(file) : "unnamed board";
}

std::string Zynq::fpga_state() const {
  if (!is_present(fpga_manager())) {
    throw Error(
        fmt::format("{} does not exist; boot a kernel with the FPGA manager, such as PYNQ's",
                    fpga_manager().string()));
  }
  return read_line(fpga_manager() / "state");
}

void Zynq::require_programmed() const {
  const std::string state = fpga_state();
  if (state == "operating") return;
  throw Error(fmt::format(
      "the FPGA is not programmed (its state is \"{}\"); run `vtakit board load FILE.bit`", state));
}

// Every user can open this file, and nobody has to create or remove it.
std::unique_ptr<File> Zynq::lock() const {
  auto file = std::make_unique<File>(fpga_manager() / "state", O_RDONLY);
  if (flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0) {
    throw Error(
        "the board is in use; end the other process, or let go of this one's device and buffers "
        "(in a notebook, restart the kernel)");
  }
  return file;
}

// PYNQ, fpgautil and the shell truncate the manager's attribute as they open it, which sets its
// time as a new boot does. The other way to load a design is a device-tree overlay.
std::string Zynq::traces_of_loading() const {
  std::vector<Path> places = entries(root_ / "sys/kernel/config/device-tree/overlays", "");
  places.push_back(fpga_manager() / "firmware");
  std::string traces;
  for (const Path& place : places) {
    std::error_code absent;
    const auto time = std::filesystem::last_write_time(place, absent).time_since_epoch();
    traces += fmt::format("{} {}\n", place.filename().string(), time.count());
  }
  return traces;
}

void Zynq::remember_vta() const { write_file(note(), traces_of_loading()); }

void Zynq::forget_vta() const { write_file(note(), ""); }

bool Zynq::is_known_to_hold_vta() const {
  return is_present(note()) && read_attribute(note()) == traces_of_loading();
}

}  // namespace vtakit::board
