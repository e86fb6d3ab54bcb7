#include "vtakit/ops/executor.hpp"

#include <cmath>

#include "refuse.hpp"
#include "run/packing.hpp"
#include "run/rearrange.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/transfer_rows.hpp"

namespace vtakit::ops {
namespace {

void require_domain(const Array& values, const DomainCheck& domain) {
  with_type(values.type(), [&]<class T>(T) {
    const auto all = values.values<T>();
    const auto found = std::ranges::find_if(all, [&](T mantissa) {
      return domain.outside.contains({int64_t(mantissa), int64_t(mantissa)});
    });
    if (found == all.end()) return;
    refuse("value {} of {} is {}; {}", found - all.begin(), domain.operand,
           std::ldexp(double(*found), -domain.fraction_bits), domain.advice);
  });
}

}  // namespace

Executor::Executor(Device& device, std::shared_ptr<const Executable> executable)
    : device_(&device), executable_(std::move(executable)), contents_(executable_->values.size()) {
  for (const Executable::Region& region : executable_->regions) {
    buffers_.push_back(device.allocate(region.bytes));
  }
  if (!executable_->table.empty()) buffers_.back().write(executable_->table);

  for (ValueId id = 0; id < contents_.size(); ++id) {
    const Executable::Value& value = executable_->values[id];
    if (value.source == Source::Device) continue;
    for (const auto& [layout, region] : value.copies) {
      clear(layout, value.type, buffers_[region].view());
    }
    if (!value.constant) continue;
    pack_copies(id, value.constant->view);
    contents_[id].constant = value.constant->view;
  }
  for (const Executable::Stage& stage : executable_->stages) {
    launches_.emplace_back();
    if (stage.program) launches_.back() = device.load(linked(*stage.program));
  }
}

// Moves each LOAD and STORE from the region that it was written for to that region's buffer.
Program Executor::linked(const Program& program) const {
  Program moved = program;
  for (RawInstruction& raw : moved.instructions) {
    const std::optional<DramRows> rows = rows_of(raw, program.config, {});
    const Memory memory = transfer_of(raw).memory;
    if (!rows || memory == Memory::Uop) continue;
    const std::optional<size_t> region = executable_->region_at(rows->address);
    if (!region) refuse("the program uses memory that it does not declare");
    const uint64_t offset = rows->address - executable_->regions[*region].address;
    const uint64_t placed = buffers_[*region].address() + offset;
    kFixedSlot<Field::DramBase>.set(raw, uint32_t(placed / program.config.element_bytes(memory)));
  }
  return moved;
}

std::vector<Program> Executor::programs() const {
  std::vector<Program> all;
  for (const Executable::Stage& stage : executable_->stages) {
    if (stage.program) all.push_back(linked(*stage.program));
  }
  return all;
}

void Executor::pack_copies(ValueId id, const View& values) {
  for (const auto& [layout, region] : executable_->values[id].copies) {
    pack(layout, device_->config(), values, buffers_[region].view());
    buffers_[region].flush();
  }
  ++contents_[id].version;
}

void Executor::write(ValueId id, const View& values) {
  pack_copies(id, values);
  contents_[id].constant.reset();
  if (executable_->values[id].copies.empty()) contents_[id].plain.emplace(values);
}

Array Executor::read(ValueId id, const Shape& shape) const {
  const Executable::Value& value = executable_->values[id];
  const Contents& contents = contents_[id];
  if (contents.constant) return Array(*contents.constant).reshaped(shape);
  if (contents.plain) return Array(*contents.plain).reshaped(shape);
  Array values(value.type, shape);
  const auto& [layout, region] = value.copies.at(0);
  buffers_[region].invalidate();
  unpack(layout, device_->config(), buffers_[region].view(), values);
  return values;
}

void Executor::perform(const Executable::HostWork& work) {
  const uint64_t version = contents_[work.from].version;
  if (contents_[work.to].made_from == version) return;
  const Array source = framed(read(work.from, work.how.seen), work.how);
  const View view = picked(source, work.how);
  const DType type = executable_->values[work.to].type;
  write(work.to, type == view.type ? view : View(quantize(view, type, 1)));
  contents_[work.to].made_from = version;
}

void Executor::require_inputs() const {
  for (ValueId id = 0; id < contents_.size(); ++id) {
    const Executable::Value& value = executable_->values[id];
    if (value.source != Source::User || has_values(id)) continue;
    refuse("the {} input of shape {} was never written", name(value.type), to_string(value.shape));
  }
}

RunResult Executor::run() {
  require_inputs();
  has_failed_ = true;
  RunResult total;
  for (size_t i = 0; i < launches_.size(); ++i) {
    const Executable::Stage& stage = executable_->stages[i];
    for (const Executable::HostWork& work : stage.host_work) perform(work);
    const std::optional<LoadedProgram>& launch = launches_[i];
    if (!launch) continue;
    const RunResult result = device_->run(*launch);
    total.counters += result.counters;
    total.warnings.insert(total.warnings.end(), result.warnings.begin(), result.warnings.end());
    for (const ValueId id : stage.results) ++contents_[id].version;
  }
  for (const auto& [id, domain] : executable_->checks) {
    require_domain(read(id, executable_->values[id].shape), domain);
  }
  has_failed_ = false;
  return total;
}

}  // namespace vtakit::ops
