#include "vtakit/sim/machine.hpp"

#include <fmt/core.h>

#include "cycle_model.hpp"
#include "executor.hpp"
#include "explain.hpp"
#include "queues.hpp"

namespace vtakit::sim {

class Machine::State {
 public:
  State(const Design& design, Dram& dram, const SimulationOptions& options)
      : design_(design),
        codec_(design.config),
        dram_(dram),
        listing_(codec_, dram),
        verdict_(listing_, options.allowed),
        hazards_(
            design.config, [this](const Race& race) { report(race); },
            [this](const UninitialisedRead& read) { report(read); }),
        executor_(design, dram, options, listing_, verdict_, hazards_),
        timing_(std::in_place, design) {}

  void launch(uint32_t address, uint32_t count) {
    constexpr Stamp kRenumberFrom = 1 << 20;
    if (is_settled() && next_ > kRenumberFrom) renumber();
    if (count > uint32_t(INT32_MAX - 1 - next_)) {
      throw Error("more than 2^31 instructions were launched without a FINISH at the end");
    }
    // The host has seen done, and so everything before that FINISH is over.
    for (const Module module : kModules)
      queues_->clock(module).join({{finished_, finished_, finished_}});
    listing_.forget_through(finished_);
    listing_.begin_launch(next_, address, count);
    if (executor_.checks_hazards()) hazards_.fetch(address, count, next_, finished_);
    long_loops_end_ = timing_->now();
    timing_->launch(address, count);
    fetch_address_ = address;
    first_ = next_;
    end_ = next_ + Stamp(count);
    chunk_ = {};
    done_ = false;
    running_ = true;
  }

  // With `once`, returns the stamp of the first instruction to run; otherwise 0.
  [[gnu::noinline]] Stamp run(uint64_t horizon, bool once) {
    executor_.forget_windows();
    while (running_) {
      if (!queues_->empty()) [[unlikely]] {
        if (const auto module = queues_->ready()) {
          const Queues::Entry entry = queues_->front(*module);
          if (!resume(*module, horizon)) break;
          if (once && !entry.has_run) return entry.stamp;
          continue;
        }
      }
      if (chunk_.empty()) [[unlikely]] {
        timing_->run();
        if (timing_->now() > horizon && next_ != end_) break;
        if (!fetch_chunk()) return come_to_rest();
      }
      const RawInstruction& bits = chunk_.front();
      const Module module = module_of(bits);
      const Fetched outcome = module == Module::Load      ? accept<Module::Load>(bits, horizon)
                              : module == Module::Compute ? accept<Module::Compute>(bits, horizon)
                                                          : accept<Module::Store>(bits, horizon);
      if (outcome == Fetched::Stalled) [[unlikely]]
        return come_to_rest();
      chunk_ = chunk_.subspan(1);
      ++next_;
      if (once && outcome == Fetched::Ran) return next_ - 1;
    }
    return 0;
  }

  void reset() {
    renumber();
    queues_.emplace();
    queues_->renumber();
    timing_.emplace(design_);
    observe(std::move(observer_));
    listing_.clear();
    verdict_.clear();
    executor_.counters() = {};
    chunk_ = {};
    running_ = done_ = false;
  }

  void observe(SimulatedPlatform::Observer observer) {
    observer_ = std::move(observer);
    unobserved_ = {};
    if (!observer_) return timing_->observe({});
    for (const Module module : kModules) {
      for (const auto& entry : queues_->waiting(module))
        unobserved_[size_t(module)].push_back({entry.bits, entry.stamp});
    }
    timing_->observe([this](Module module, uint64_t start, uint64_t end) {
      const Queues::Entry entry = unobserved_[size_t(module)].front();
      unobserved_[size_t(module)].pop_front();
      const Placed placed = listing_.place(entry.stamp);
      observer_({placed.launch, placed.index, module, entry.bits, start, end});
    });
  }

  std::vector<Diagnostic> take_diagnostics() {
    if (running_ || (done_ && next_ == end_ && !verdict_.error() && !hazards_.has_open_reads())) {
      return verdict_.take();
    }
    hazards_.close_reads();
    if (!queues_->empty() && (!done_ || is_fetch_stalled_)) {
      // A search that a fault cut short leaves instructions queued, but only later ones.
      verdict_.report(FaultKind::Deadlock, queues_->earliest(),
                      [&] { return explain_deadlock(listing_, *queues_, unfetched()); });
    } else if (!done_ && first_ != end_) {
      verdict_.report(FaultKind::NoFinish, end_ - 1, [&] {
        return fmt::format(
            "the host waits for done, but the launch ends here{}\n   help: append a FINISH",
            listing_.quote(end_ - 1));
      });
    }
    return verdict_.take();
  }

 private:
  friend class Machine;
  enum class Fetched : uint8_t { Ran, Queued, Stalled };

  uint32_t unfetched() const { return uint32_t(end_ - next_); }
  bool is_settled() const { return finished_ == next_ - 1 && !hazards_.has_open_reads(); }

  void renumber() {
    hazards_.renumber();
    queues_->renumber();
    listing_.forget_through(INT32_MAX);
    finished_ = 1;
    first_ = next_ = end_ = 2;
  }

  void report(const Race& race) {
    verdict_.report(FaultKind::Race, std::max(race.checked, race.other),
                    [&] { return explain(race, listing_, *queues_); });
  }
  void report(const UninitialisedRead& read) {
    verdict_.report(FaultKind::Uninitialised, read.reader, [&] { return explain(read, listing_); });
  }

  // Returns false at the end of the launch, or once no fault can come before the one that is known.
  bool fetch_chunk() {
    const bool is_final =
        verdict_.stamp() < std::min(next_, queues_->earliest()) && !hazards_.has_open_reads();
    if (next_ == end_ || is_final) return false;
    // A page at a time, so that a chunk is wholly allocated or not at all.
    const auto in_page =
        uint32_t((kPageBytes - fetch_address_ % kPageBytes) / sizeof(RawInstruction));
    const auto chunk = std::span(fetched_).first(std::clamp(in_page, 1U, unfetched()));
    if (fetch_address_ > UINT32_MAX || !dram_.read(fetch_address_, std::as_writable_bytes(chunk))) {
      verdict_.report(FaultKind::DramRange, next_, [&] {
        return fmt::format("it lies at DRAM {:#x}, outside the allocated pages", fetch_address_);
      });
      return false;
    }
    fetch_address_ += chunk.size_bytes();
    chunk_ = chunk;
    return true;
  }

  Stamp come_to_rest() {
    timing_->run();
    running_ = false;
    is_fetch_stalled_ = !chunk_.empty();
    if (verdict_.error()) {
      hazards_.close_reads();
    } else if (!is_settled()) {
      listing_.keep_launch();
    }
    return 0;
  }

  // Takes an instruction from fetch. Nearly always it can run at once, without being queued.
  template <Module M>
  [[gnu::always_inline]] Fetched accept(const RawInstruction& bits, uint64_t horizon) {
    const unsigned tokens = token_bits(bits, M);
    const bool is_finish = M == Module::Compute && opcode_of(bits) == Opcode::Finish;
    const bool is_first = queues_->empty();
    if (!is_first && queues_->is_full(M)) [[unlikely]]
      return Fetched::Stalled;
    is_finish ? timing_->route_finish(tokens) : timing_->route(M, tokens);
    if (observer_) [[unlikely]]
      unobserved_[size_t(M)].push_back({bits, next_});

    if (is_first && !is_finish && queues_->can_take(M, tokens) && queues_->can_give(M, tokens) &&
        execute<M>(bits, next_, false, horizon)) [[likely]] {
      queues_->give(M, tokens);
      return Fetched::Ran;
    }
    queues_->push(M, {bits, next_});
    return Fetched::Queued;
  }

  // Takes a queued instruction one stage further. Returns false if it would pass the horizon.
  [[gnu::noinline]] bool resume(Module module, uint64_t horizon) {
    Queues::Entry& entry = queues_->front(module);
    if (!entry.has_run) {
      const bool overtakes = queues_->earliest() < entry.stamp;
      entry.has_run = module == Module::Load
                          ? execute<Module::Load>(entry.bits, entry.stamp, overtakes, horizon)
                      : module == Module::Compute
                          ? execute<Module::Compute>(entry.bits, entry.stamp, overtakes, horizon)
                          : execute<Module::Store>(entry.bits, entry.stamp, overtakes, horizon);
      return entry.has_run;
    }
    if (opcode_of(entry.bits) == Opcode::Finish) {
      finished_ = entry.stamp;
      queues_->clock(module).join({{finished_, finished_, finished_}});
      done_ = true;
    }
    queues_->give(module, token_bits(entry.bits, module));
    queues_->pop(module);
    return true;
  }

  // Takes the tokens and runs. Returns false, having done nothing, if that would pass the horizon.
  template <Module M>
  [[gnu::always_inline]] bool execute(const RawInstruction& bits, Stamp stamp, bool overtakes,
                                      uint64_t horizon) {
    const Opcode opcode = opcode_of(bits);
    const Executor::Prepared* loops = nullptr;
    if (M == Module::Compute && (opcode == Opcode::Gemm || opcode == Opcode::Alu)) {
      loops = &executor_.prepare(bits, stamp);
      // Chunks bound the rest, but one loop nest can run for hours.
      if (loops->cycles > kLongLoop && !verdict_.error()) {
        if (long_loops_end_ + loops->cycles > horizon) return false;
        long_loops_end_ += loops->cycles;
      }
    }
    queues_->take(M, token_bits(bits, M), stamp);
    const Executor::Actor actor{stamp, queues_->clock(M), overtakes};
    if (loops != nullptr) {
      timing_->describe(M, executor_.compute(*loops, actor));
    } else if (M != Module::Compute || opcode == Opcode::Load) {
      timing_->describe(M, executor_.transfer<M>(bits, actor));
    } else if (opcode == Opcode::Finish) {
      timing_->describe(M, executor_.idle(stamp));
    } else {
      timing_->describe(M,
                        executor_.refuse(FaultKind::IllegalInstruction, stamp, "unknown opcode"));
    }
    return true;
  }

  static constexpr uint64_t kLongLoop = 4096;

  Design design_;
  Codec codec_;
  Dram& dram_;
  Listing listing_;
  Verdict verdict_;
  Hazards hazards_;
  Executor executor_;
  std::optional<Queues> queues_{std::in_place};
  std::optional<CycleModel> timing_;

  // The launch: its first stamp, the next to be fetched, and one past its last.
  Stamp first_ = 1;
  Stamp next_ = 1;
  Stamp end_ = 1;
  Stamp finished_ = 0;  // The last FINISH to retire.
  uint64_t fetch_address_ = 0;
  std::array<RawInstruction, CycleModel::kMostAhead> fetched_;
  std::span<const RawInstruction> chunk_;  // What is left of fetched_.
  uint64_t long_loops_end_ = 0;            // The launch cannot end before this cycle.
  bool running_ = false;
  bool done_ = false;
  bool is_fetch_stalled_ = false;

  SimulatedPlatform::Observer observer_;
  std::array<std::deque<Queues::Entry>, 3> unobserved_;  // Not yet retired in the cycle model.
};

Machine::Machine(const Design& design, Dram& dram, const SimulationOptions& options) {
  design.validate();
  state_ = std::make_unique<State>(design, dram, options);
}

Machine::~Machine() = default;

void Machine::ignore_tensor_addresses() { state_->executor_.ignore_tensor_addresses(); }
void Machine::set_bases(const Bases& bases) { state_->executor_.set_bases(bases); }
void Machine::launch(uint32_t address, uint32_t count) { state_->launch(address, count); }
void Machine::run(uint64_t horizon) { state_->run(horizon, false); }
void Machine::reset() { state_->reset(); }

std::optional<Placed> Machine::step(uint64_t horizon) {
  const Stamp stamp = state_->run(horizon, true);
  if (stamp == 0) return std::nullopt;
  return state_->listing_.at(stamp);
}

bool Machine::is_running() const { return state_->running_; }
bool Machine::is_fetched() const { return state_->unfetched() == 0; }
bool Machine::is_pending() const { return !is_fetched() || !state_->queues_->empty(); }
bool Machine::is_done() const { return state_->done_; }

std::pair<FaultKind, uint32_t> Machine::fault() const {
  if (const auto& error = state_->verdict_.error()) return {error->kind, error->instruction};
  if (state_->first_ == state_->end_ && state_->queues_->empty()) return {FaultKind::None, 0};
  const Stamp earliest = std::min({state_->queues_->earliest(), state_->next_, state_->end_ - 1});
  return {FaultKind::None, state_->listing_.place(earliest).index};
}

std::vector<Diagnostic> Machine::take_diagnostics() { return state_->take_diagnostics(); }

uint64_t Machine::cycles() const { return state_->timing_->now(); }

Counters Machine::counters() const {
  Counters counters = state_->executor_.counters();
  state_->timing_->count(counters);
  return counters;
}

std::vector<int32_t> Machine::peek(Memory buffer, uint32_t index) const {
  return state_->executor_.peek(buffer, index);
}

std::string Machine::describe_queues() const {
  return sim::describe_queues(state_->listing_, *state_->queues_, state_->unfetched());
}

void Machine::observe(SimulatedPlatform::Observer observer) {
  state_->observe(std::move(observer));
}
void Machine::inspect(Inspector inspector) { state_->executor_.inspect(std::move(inspector)); }

void Machine::report(FaultKind kind, const std::string& message) {
  const Stamp stamp = state_->executor_.inspected();
  const size_t headline_end = std::min(message.find('\n'), message.size());
  state_->verdict_.report(kind, stamp, [&] {
    return std::string(message).insert(headline_end, state_->listing_.quote(stamp));
  });
}

}  // namespace vtakit::sim
