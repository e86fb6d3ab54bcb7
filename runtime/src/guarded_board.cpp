#include "guarded_board.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/launch_contents.hpp"
#include "vtakit/driver/window_map.hpp"
#include "vtakit/sim/accelerator.hpp"

namespace vtakit {
namespace {

// The board's DMA memory as the host sees it. A model without values never writes there.
class HostView final : public Dram {
 public:
  void add(const DmaRegion& region) { regions_.add({region.address, end_of(region), region.data}); }
  void remove(const DmaRegion& region) { regions_.remove_ending_at(end_of(region)); }
  Window window(uint64_t address) override { return regions_.around(address); }

 private:
  static uint64_t end_of(const DmaRegion& region) { return uint64_t{region.address} + region.size; }

  WindowMap<> regions_;
};

int tokens_added_by(const RawInstruction& raw) {
  const Tokens tokens = tokens_of(raw);
  const Module module = module_of(raw);
  return (module != Module::Load ? int(tokens.push_prev) - int(tokens.pop_prev) : 0) +
         (module != Module::Store ? int(tokens.push_next) - int(tokens.pop_next) : 0);
}

class GuardedBoard final : public Platform {
 public:
  GuardedBoard(std::shared_ptr<Platform> board, std::vector<FaultKind> allowed)
      : board_(std::move(board)),
        model_(board_->design(), memory_,
               {.values = Values::None, .allowed = std::move(allowed), .target = kTarget}) {}

  Design design() const override { return board_->design(); }
  uint32_t read_register(uint32_t offset) override { return board_->read_register(offset); }
  uint64_t advance(uint64_t cycles) override { return board_->advance(cycles); }
  void set_launch_budget(uint64_t cycles) override { budget_ = cycles; }

  void write_register(uint32_t offset, uint32_t value) override {
    if (offset % reg::kBlockBytes != 0) arguments_[offset] = value;
    if (offset == reg::kFetchControl && (value & reg::kStart) != 0) check_launch();
    board_->write_register(offset, value);
  }

  DmaRegion allocate(size_t bytes) override {
    const DmaRegion region = board_->allocate(bytes);
    memory_.add(region);
    return region;
  }
  void release(const DmaRegion& region) noexcept override {
    memory_.remove(region);
    board_->release(region);
  }
  void flush(const DmaRegion& region, size_t offset, size_t bytes) override {
    board_->flush(region, offset, bytes);
    model_.machine().host_wrote(uint64_t{region.address} + offset, bytes);
  }
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes) override {
    board_->invalidate(region, offset, bytes);
  }

  std::vector<Diagnostic> take_diagnostics(Awaited awaited) override {
    collect(awaited);
    return std::exchange(diagnostics_, {});
  }

 private:
  static constexpr Target kTarget = Target::UpstreamHls;

  bool has_error() const {
    return !diagnostics_.empty() && diagnostics_.back().severity == Severity::Error;
  }
  void collect(Awaited awaited) {
    for (Diagnostic& found : model_.machine().take_diagnostics(awaited)) {
      diagnostics_.push_back(std::move(found));
    }
  }

  void check_launch() {
    if (is_lost_) {
      throw Error("upstream's core holds a part of a refused program; load the bitstream again");
    }
    for (const auto& [offset, value] : arguments_) model_.write_register(offset, value);
    for (uint32_t block = 0; block < reg::kWindowBytes; block += reg::kBlockBytes) {
      model_.write_register(block, reg::kStart);
    }
    model_.advance(budget_);
    if (model_.is_running()) {
      diagnostics_.push_back({Severity::Error, FaultKind::Timeout, model_.machine().fault().second,
                              fmt::format("it would exceed the budget of {} cycles", budget_)});
      refuse();
    }
    const sim::Machine& machine = model_.machine();
    if (machine.fault().first != FaultKind::None || !machine.is_fetched()) {
      collect(Awaited::Rest);
      refuse();
    }

    const Launch launch{arguments_[reg::kInstructionAddress], arguments_[reg::kInstructionCount]};
    int tokens = spare_tokens_;
    for_each_instruction(memory_, launch, [&](uint32_t /*index*/, const RawInstruction& raw) {
      tokens += tokens_added_by(raw);
    });
    // Without a FINISH, whatever is blocked may yet be freed by the next launch.
    collect(has_finish(memory_, launch) ? Awaited::Finish : Awaited::Rest);
    if (has_error()) refuse();
    spare_tokens_ = tokens;
    is_blocked_ = machine.is_pending();
  }

  // The model has run what the board has not, so it is reset, keeping its buffers. The two then
  // agree only if the board's queues are empty too.
  [[noreturn]] void refuse() {
    is_lost_ = spare_tokens_ != 0 || is_blocked_;
    model_.write_register(reg::kReset, 1);
    throw Fault(std::exchange(diagnostics_, {}));
  }

  std::shared_ptr<Platform> board_;
  uint64_t budget_ = Device::kDefaultCycleBudget;
  HostView memory_;
  sim::Accelerator model_;
  std::map<uint32_t, uint32_t> arguments_;  // What the host wrote, by offset.
  std::vector<Diagnostic> diagnostics_;
  int spare_tokens_ = 0;
  bool is_blocked_ = false;
  bool is_lost_ = false;
};

}  // namespace

std::shared_ptr<Platform> guard(std::shared_ptr<Platform> board, std::vector<FaultKind> allowed) {
  return std::make_shared<GuardedBoard>(std::move(board), std::move(allowed));
}

}  // namespace vtakit
