// Everything that an Executor relies on. The compiler keeps to it; a file may not.

#include "codegen/layout.hpp"
#include "refuse.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/portability.hpp"
#include "vtakit/ops/executor.hpp"

namespace vtakit::ops {
namespace {

// It also keeps a size from wrapping round on a 32-bit host.
constexpr int64_t kLargestTensorBytes = int64_t{1} << 30;

int64_t count_within_limit(const Shape& shape, DType type) {
  const int64_t count = count_values(shape);
  if (count * size_of(type) > kLargestTensorBytes) {
    refuse("{} of shape {} takes more than 1 GiB", name(type), to_string(shape));
  }
  return count;
}

class Validator {
 public:
  explicit Validator(const Executable& executable)
      : executable_(executable), config_(executable.design.config) {}

  void check(std::span<const ValueId> results) {
    executable_.design.validate();
    for_each_named("region", executable_.regions, &Validator::check_region);
    if (executable_.table.size() > (regions().empty() ? 0 : regions().back().bytes)) {
      refuse("the table of constants is larger than the last region");
    }
    for_each_named("value", executable_.values, &Validator::check_value);
    for_each_named("stage", executable_.stages, &Validator::check_stage);
    for_each_named("check", executable_.checks, &Validator::check_domain);
    for (const ValueId id : results) filled_value(id);
  }

 private:
  template <class Item>
  void for_each_named(const char* noun, const std::vector<Item>& items,
                      void (Validator::*check_one)(const Item&)) {
    for (size_t i = 0; i < items.size(); ++i) {
      try {
        (this->*check_one)(items[i]);
      } catch (const Error& error) {
        refuse("{} {}: {}", noun, i, error.what());
      }
    }
  }

  const std::vector<Executable::Region>& regions() const { return executable_.regions; }

  const Executable::Value& value_at(ValueId id) const {
    if (id >= executable_.values.size()) refuse("there is no value {}", id);
    return executable_.values[id];
  }

  const Executable::Value& filled_value(ValueId id) const {
    const Executable::Value& value = value_at(id);
    if (!is_filled_[id]) refuse("value {} is read, but nothing has written it", id);
    return value;
  }

  void check_region(const Executable::Region& region) {
    if (region.address < end_of_regions_) refuse("it does not follow the one before");
    if (aligned(region.address, config_) != region.address) refuse("it is not aligned");
    end_of_regions_ = uint64_t{region.address} + region.bytes;
    if (end_of_regions_ > UINT32_MAX) refuse("it ends beyond 4 GiB");
  }

  void check_value(const Executable::Value& value) {
    const int64_t count = count_within_limit(value.shape, value.type);
    if (value.constant) {
      const View& view = value.constant->view;
      if (view.type != value.type || count_values(view.shape) != count) {
        refuse("its constant has another type or size");
      }
    }
    for (const auto& [layout, region] : value.copies) {
      if (!is_integer(value.type)) refuse("the device cannot hold {}", name(value.type));
      if (count_values(layout.shape) != count) refuse("its layout has another number of values");
      check_layout(layout);
      if (region >= regions().size()) refuse("there is no region {}", region);
      const Stored stored(layout, value.type, config_);
      if (stored.plane_elements > UINT32_MAX || stored.bytes(config_) != regions()[region].bytes) {
        refuse("region {} does not have its size", region);
      }
    }
    is_filled_.push_back(value.source == Source::User ||
                         (value.source == Source::Host && value.constant));
  }

  static void check_layout(const Layout& layout) {
    if (layout.memory == Memory::Uop) refuse("its layout is for micro-ops");
    if (layout.memory == Memory::Param) refuse("its layout is for the parameter buffer");
    if (layout.repeats && layout.diagonal) refuse("its layout both repeats and has a diagonal");
    std::array<bool, kMaxRank> has_role{};
    for (const auto axis : {layout.blocking.row, layout.blocking.column, layout.diagonal}) {
      if (!axis) continue;
      if (*axis >= layout.shape.size()) refuse("its layout has no axis {}", *axis);
      if (std::exchange(has_role[*axis], true)) refuse("its layout blocks axis {} twice", *axis);
    }
  }

  void check_stage(const Executable::Stage& stage) {
    for_each_named("host work", stage.host_work, &Validator::check_host_work);
    if (!stage.program) {
      if (!stage.marks.empty() || !stage.results.empty()) refuse("it lacks its program");
      return;
    }
    program_ = &*stage.program;
    if (program_->config != config_) refuse("its program is for another configuration");
    program_->parts();
    for_each_named("instruction", program_->instructions, &Validator::check_instruction);
    if (!std::ranges::is_sorted(stage.marks, {}, &Executable::Mark::first_instruction) ||
        (!stage.marks.empty() &&
         stage.marks.back().first_instruction > program_->instructions.size())) {
      refuse("its marks do not follow its instructions");
    }
    for (const ValueId id : stage.results) {
      if (value_at(id).copies.empty()) refuse("its result, value {}, has no memory", id);
      is_filled_[id] = true;
    }
  }

  void check_host_work(const Executable::HostWork& work) {
    const Executable::Value& from = filled_value(work.from);
    const Rearrangement& how = work.how;
    if (count_values(how.seen) != count_values(from.shape) ||
        count_values(how.extents) != count_values(value_at(work.to).shape)) {
      refuse("its shapes do not fit its values");
    }
    Shape frame = how.seen;
    if (how.pad.size() != how.pad_end.size() ||
        (!how.pad.empty() && how.pad.size() != frame.size()) ||
        how.strides.size() != how.extents.size()) {
      refuse("its lists do not have a number for each axis");
    }
    for (size_t axis = 0; axis < how.pad.size(); ++axis) {
      for (const int64_t side : {how.pad[axis], how.pad_end[axis]}) {
        require_within("its padding", side, 0, kMaxValues);
        frame[axis] += side;
      }
    }
    const int64_t last = count_within_limit(frame, from.type) - 1;
    require_within("its first index", how.first, 0, last);
    Interval reached{how.first, how.first};
    for (size_t axis = 0; axis < how.extents.size(); ++axis) {
      require_within("its stride", how.strides[axis], -kMaxValues, kMaxValues);
      (how.strides[axis] < 0 ? reached.lo : reached.hi) +=
          how.strides[axis] * (how.extents[axis] - 1);
      if (!Interval{0, last}.contains(reached)) refuse("it reads outside its source");
    }
    is_filled_[work.to] = true;
  }

  // The device checks an instruction's use of the on-chip buffers. On a board, nothing but this
  // keeps it from other memory.
  void check_instruction(const RawInstruction& raw) {
    // Another core would read its fields in another way, and might reach any memory.
    if (needs_extension(raw) && !capabilities_of(executable_.target).has_extension) {
      refuse("it needs the extension, which the target {} lacks", name(executable_.target));
    }
    const Transfer transfer = transfer_of(raw);
    if (!is_transfer(raw) || transfer.x_size == 0) return;
    const bool is_store = opcode_of(raw) == Opcode::Store;
    const auto illegal = is_store ? why_illegal(store_of(raw)) : why_illegal(load_of(raw));
    if (!illegal.empty()) refuse("{}", illegal);
    if (transfer.y_size == 0) return;
    const uint64_t end =
        transfer.dram_base + uint64_t{transfer.y_size - 1} * transfer.x_stride + transfer.x_size;
    if (transfer.memory == Memory::Uop) {
      if (end > program_->uops.size()) refuse("it loads micro-ops that the program lacks");
      return;
    }
    const uint64_t bytes = config_.element_bytes(transfer.memory);
    const std::optional<size_t> region = executable_.region_at(transfer.dram_base * bytes);
    if (!region ||
        end * bytes > regions()[*region].address + page_above(regions()[*region].bytes)) {
      refuse("it reaches outside its region of memory");
    }
  }

  void check_domain(const Executable::Check& check) {
    if (!is_integer(filled_value(check.of).type)) refuse("its value has no integers");
  }

  const Executable& executable_;
  const Config& config_;
  uint64_t end_of_regions_ = 0;
  std::vector<bool> is_filled_;       // Of each value, at this point of a run.
  const Program* program_ = nullptr;  // Of the stage in hand.
};

}  // namespace

void validate(const Executable& executable, std::span<const ValueId> results) {
  Validator(executable).check(results);
}

}  // namespace vtakit::ops
