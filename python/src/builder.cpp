#include "vtakit/isa/builder.hpp"

#include <fmt/core.h>
#include <nanobind/stl/array.h>

#include "bindings.hpp"
#include "shared_device.hpp"
#include "vtakit/isa/assemble.hpp"
#include "vtakit/isa/packing.hpp"

VTAKIT_BY_NAME(AluOp, kAluOpNames);
VTAKIT_BY_NAME(Combine, kCombineNames);
VTAKIT_BY_NAME(ScalesStep, kScalesStepNames);

namespace vtakit::python {
namespace {

bool is_range(PyObject* object) { return PyRange_Check(object); }
class PythonRange : public nb::object {
  NB_OBJECT_DEFAULT(PythonRange, object, "range", is_range)
};

using Accumulators = std::variant<uint32_t, PythonRange>;
using Address = std::variant<uint32_t, SharedBuffer>;

Range to_range(const Accumulators& accumulators) {
  if (const auto* index = std::get_if<uint32_t>(&accumulators)) return {*index};
  const auto& range = std::get<PythonRange>(accumulators);
  Range result;
  uint32_t step = 0;
  uint32_t stop = 0;
  if (!nb::try_cast(range.attr("start"), result.first) || !nb::try_cast(range.attr("stop"), stop) ||
      !nb::try_cast(range.attr("step"), step) || step != 1) {
    throw Error(fmt::format("{} is no run of consecutive accumulators", nb::repr(range).c_str()));
  }
  result.count = uint32_t(nb::len(range));
  return result;
}

// Keeps the buffers that it is given, and passes them on to the program.
class KeepingBuilder : public Builder {
 public:
  using Builder::Builder;

  uint32_t address_of(const Address& address) {
    const auto* buffer = std::get_if<SharedBuffer>(&address);
    if (buffer == nullptr) return std::get<uint32_t>(address);
    buffers_.emplace(&buffer->value(), *buffer);
    return buffer->value().address();
  }

  nb::typed<nb::object, Program> finish_with_buffers() {
    nb::object program = nb::cast(finish());
    nb::list kept;
    for (const auto& entry : std::exchange(buffers_, {})) kept.append(SharedBuffer(entry.second));
    program.attr("_buffers") = kept;
    return program;
  }

 private:
  std::map<const Buffer*, SharedBuffer> buffers_;
};

void load(KeepingBuilder& self, Memory memory, uint32_t index, const Address& from, uint32_t width,
          uint32_t height, std::optional<uint32_t> stride, const std::array<uint32_t, 4>& pad,
          int8_t fill) {
  if (fill != 0 && memory != Memory::Inp) throw Error("only a load of inp can have a fill");
  const Tile tile{self.address_of(from), width, height, stride};
  const Padding frame{pad[0], pad[1], pad[2], pad[3]};
  fill != 0 ? self.load_filled(index, tile, frame, fill) : self.load(memory, index, tile, frame);
}

void store(KeepingBuilder& self, const Address& to, uint32_t index, uint32_t width, uint32_t height,
           std::optional<uint32_t> stride) {
  self.store({self.address_of(to), width, height, stride}, index);
}

void requantise(KeepingBuilder& self, const Address& to, uint32_t index, uint32_t width,
                uint32_t height, std::optional<uint32_t> stride, uint32_t scales, ScalesStep step,
                std::optional<uint32_t> addend, bool table) {
  self.store({self.address_of(to), width, height, stride}, index, {scales, step, addend, table});
}

void alu_on_kernel(KeepingBuilder& self, AluOp op, const Kernel& kernel,
                   std::optional<int32_t> imm) {
  imm ? self.alu(op, kernel, Immediate{*imm}) : self.alu(op, kernel);
}

void alu_on_range(KeepingBuilder& self, AluOp op, const Accumulators& dst,
                  const std::optional<Accumulators>& src, std::optional<int32_t> imm) {
  if (src.has_value() == imm.has_value()) throw Error("give either src or imm");
  imm ? self.alu(op, to_range(dst), Immediate{*imm}) : self.alu(op, to_range(dst), to_range(*src));
}

Blocked blocks_of(const Config& config, Memory memory, ops::DType type, const ops::Shape& shape) {
  if (memory == Memory::Uop) throw Error("micro-ops are not packed in blocks");
  if (memory == Memory::Param) throw Error("records are packed by pack_channels and pack_settings");
  if (memory == Memory::Diagonal) throw Error("diagonals need no packing: each is BLOCK bytes");
  const auto needed = memory == Memory::Acc ? ops::DType::Int32 : ops::DType::Int8;
  if (type != needed) {
    throw Error(fmt::format("{} holds {}, not {}", name(memory), name(needed), name(type)));
  }
  if (shape.size() < 2) {
    throw Error(fmt::format("the shape {} lacks rows and columns", ops::to_string(shape)));
  }
  const auto positions = size_t(ops::count_values(shape) / shape[0] / shape[1]);
  return {config, memory, size_t(shape[0]), size_t(shape[1]), positions};
}

NumPyArray pack(const NumPyArray& values, Memory memory, const Config& config) {
  const ops::Array from(Borrowed(values).view());
  const Blocked blocks = blocks_of(config, memory, from.type(), from.shape());
  ops::Array to(from.type(), {int64_t(blocks.packed_size())});
  memory == Memory::Acc ? blocks.pack(from.values<int32_t>(), to.values<int32_t>())
                        : blocks.pack(from.values<int8_t>(), to.values<int8_t>());
  return to_numpy(std::move(to));
}

NumPyArray unpack(const NumPyArray& packed, Memory memory, const ops::Shape& shape,
                  const Config& config) {
  const ops::Array from(Borrowed(packed).view());
  const Blocked blocks = blocks_of(config, memory, from.type(), shape);
  ops::Array to(from.type(), shape);
  memory == Memory::Acc ? blocks.unpack(from.values<int32_t>(), to.values<int32_t>())
                        : blocks.unpack(from.values<int8_t>(), to.values<int8_t>());
  return to_numpy(std::move(to));
}

void bind_kernel(nb::module_& m) {
  nb::class_<MicroOp>(m, "MicroOp", "The buffer indices of one step of a GEMM or ALU instruction.")
      .def(nb::init<uint32_t, uint32_t, uint32_t>(), "dst"_a = 0, "src"_a = 0, "wgt"_a = 0);
  nb::class_<Loop>(m, "Loop", "Each iteration moves the three indices on by these factors.")
      .def(nb::init<uint32_t, uint32_t, uint32_t, uint32_t>(), "count"_a = 1, "dst"_a = 0,
           "src"_a = 0, "wgt"_a = 0);
  nb::class_<Kernel>(m, "Kernel", "For each outer, for each inner, for each micro-op.")
      .def(nb::init<std::vector<MicroOp>, Loop, Loop>(), "uops"_a, "outer"_a = Loop{},
           "inner"_a = Loop{});
}

}  // namespace

void bind_builder(nb::module_& m) {
  bind_kernel(m);
  nb::class_<KeepingBuilder>(m, "Builder",
                             "Writes a program in order, and adds tokens and micro-op loads.")
      .def(nb::init<Config, Target>(), "config"_a = Config{}, "target"_a = Target::Vtakit)
      .def("load", load, "memory"_a, "index"_a, "source"_a, "width"_a = 1, "height"_a = 1,
           nb::kw_only(), "stride"_a = nb::none(), "pad"_a = nb::make_tuple(0, 0, 0, 0),
           "fill"_a = 0,
           "Copies a tile to elements from `index` on. `pad` is top, bottom, left, right.")
      .def("store", store, "destination"_a, "index"_a, "width"_a = 1, "height"_a = 1, nb::kw_only(),
           "stride"_a = nb::none(), "Writes the low bytes of accumulators from `index` on.")
      .def("requantise", requantise, "destination"_a, "index"_a, "width"_a = 1, "height"_a = 1,
           nb::kw_only(), "stride"_a = nb::none(), "scales"_a = 0,
           "scales_step"_a = ScalesStep::Never, "addend"_a = nb::none(), "table"_a = false,
           "Stores accumulators requantised, as the parameter buffer says.")
      .def("gemm", &Builder::gemm, "kernel"_a, "combine"_a = Combine::Add,
           "acc[dst] += inp[src] x wgt[wgt] transposed, or else as `combine` says.")
      .def("reset", nb::overload_cast<const Kernel&>(&Builder::reset), "dst"_a, "acc[dst] = 0")
      .def(
          "reset", [](KeepingBuilder& self, const Accumulators& dst) { self.reset(to_range(dst)); },
          "dst"_a)
      .def("alu", alu_on_kernel, "op"_a, "dst"_a, nb::kw_only(), "imm"_a = nb::none(),
           "acc[dst] = op(acc[dst], acc[src] or imm)")
      .def("alu", alu_on_range, "op"_a, "dst"_a, "src"_a = nb::none(), nb::kw_only(),
           "imm"_a = nb::none())
      .def(
          "raw",
          [](KeepingBuilder& self, const std::string& line) {
            const Codec codec(self.config());
            self.raw(codec.decode(assemble_instruction(codec, line)));
          },
          "line"_a, "Appends one line of assembly, which the builder does not order.")
      .def(
          "reserve_scratch",
          [](KeepingBuilder& self, const Accumulators& range) {
            self.reserve_scratch(to_range(range));
          },
          "accumulators"_a, "Room for a target without MUL: four for each product.")
      .def(
          "reserve_zeros",
          [](KeepingBuilder& self, const Address& zeros) {
            self.reserve_zeros(self.address_of(zeros));
          },
          "zeros"_a, "An element of zeros, for a target that cannot pad.")
      .def("split", &Builder::split, "Ends a launch here, without FINISH.")
      .def("finish", &KeepingBuilder::finish_with_buffers,
           "Appends FINISH, and leaves the builder as new.");

  m.def("pack", pack, "values"_a, "memory"_a, "config"_a = Config{},
        "Lays a matrix, NCHW data or OIHW weights out in VTA's blocks, padded with zeros.");
  m.def("unpack", unpack, "packed"_a, "memory"_a, "shape"_a, "config"_a = Config{},
        "The reverse of pack.");
}

}  // namespace vtakit::python
