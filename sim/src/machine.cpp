#include "vtakit/sim/machine.hpp"

#include <fmt/core.h>

#include "checker/explain.hpp"
#include "executor.hpp"
#include "queues.hpp"
#include "timing/cycle_model.hpp"
#include "timing/steady_state.hpp"

namespace vtakit::sim {

class Machine::State {
 public:
  State(const Design& design, Dram& dram, const SimulationOptions& options)
      : design_(design),
        codec_(design.config),
        dram_(dram),
        listing_(codec_, dram),
        decode_cache_(design),
        executor_(design, dram, options, listing_, queues_),
        timing_(std::in_place, design) {}

  void launch(uint32_t address, uint32_t count) {
    constexpr Stamp kRenumberFrom = 1 << 20;
    if (is_settled() && next_ > kRenumberFrom) renumber();
    if (count > uint32_t(INT32_MAX - 1 - next_)) {
      throw Error("more than 2^31 instructions were launched without a FINISH at the end");
    }
    // The host has seen done, and so everything before that FINISH is over.
    for (const Module module : kModules)
      queues_.clock(module).join({{finished_, finished_, finished_}});
    listing_.forget_through(finished_);
    listing_.begin_launch(next_, address, count);
    if (executor_.checks_hazards()) hazards().fetch(address, count, next_, finished_);
    long_loops_end_ = timing_->model.now();
    timing_->model.launch(address, count);
    fetch_address_ = address;
    first_ = next_;
    end_ = next_ + Stamp(count);
    chunk_ = {};
    done_ = false;
    running_ = true;
  }

  // With `once`, returns the stamp of the first instruction to run; otherwise 0.
  Stamp run(uint64_t horizon, bool once) {
    executor_.forget_windows();
    horizon_ = horizon;
    while (running_) {
      if (const auto module = queues_.empty() ? std::nullopt : queues_.ready()) {
        const Queues::Entry entry = queues_.front(*module);
        if (!resume(*module)) break;
        if (!once || entry.has_run) continue;
        if (queues_.ready() == module && queues_.front(*module).has_run)
          resume(*module);  // Its tokens.
        return entry.stamp;
      } else if (chunk_.empty()) {
        timing_->model.run();
        timing_->steady.search();
        if (timing_->model.now() > horizon && next_ != end_) break;
        if (!fetch_chunk()) return come_to_rest();
      } else {
        if (queues_.empty() && !once && !observer_) run_unqueued();
        if (!chunk_.empty() && !enqueue()) return come_to_rest();
      }
    }
    return 0;
  }

  void reset() {
    renumber();
    queues_ = {};
    queues_.renumber();
    timing_.emplace(design_);
    observe(std::move(observer_));
    listing_.clear();
    verdict().clear();
    executor_.counters() = {};
    chunk_ = {};
    running_ = done_ = false;
  }

  void observe(SimulatedPlatform::Observer observer) {
    observer_ = std::move(observer);
    unobserved_ = {};
    if (!observer_) return timing_->model.observe({});
    for (const Module module : kModules) {
      for (const auto& entry : queues_.waiting(module))
        unobserved_[size_t(module)].push_back({entry.bits, entry.stamp});
    }
    timing_->model.observe([this](Module module, uint64_t start, uint64_t end) {
      const Queues::Entry entry = unobserved_[size_t(module)].front();
      unobserved_[size_t(module)].pop_front();
      const Placed placed = listing_.place(entry.stamp);
      observer_({placed.launch, placed.index, module, entry.bits, start, end});
    });
  }

  std::vector<Diagnostic> take_diagnostics(Awaited awaited) {
    hazards().close_reads();
    if (running_) return verdict().take();
    const bool waits_in_vain = awaited == Awaited::Finish && !done_;
    if (!queues_.empty() && (waits_in_vain || !chunk_.empty())) {
      // A search that a fault cut short leaves instructions queued, but only later ones.
      verdict().report(FaultKind::Deadlock, queues_.earliest(),
                       [&] { return explain_deadlock(listing_, queues_, unfetched()); });
    } else if (waits_in_vain && first_ != end_) {
      verdict().report(FaultKind::NoFinish, end_ - 1, [&] {
        return fmt::format(
            "the host waits for done, but the launch ends here{}\n   help: append a FINISH",
            listing_.quote(end_ - 1));
      });
    }
    return verdict().take();
  }

 private:
  friend class Machine;

  uint32_t unfetched() const { return uint32_t(end_ - next_); }
  bool is_settled() { return finished_ == next_ - 1 && !hazards().has_open_reads(); }

  void renumber() {
    hazards().renumber();
    queues_.renumber();
    listing_.forget_through(INT32_MAX);
    finished_ = 1;
    first_ = next_ = end_ = 2;
  }

  // Returns false at the end of the launch, or once no fault can come before the one that is known.
  bool fetch_chunk() {
    const bool is_final =
        verdict().stamp() < std::min(next_, queues_.earliest()) && !hazards().has_open_reads();
    if (next_ == end_ || is_final) return false;
    // A page at a time, so that a chunk is wholly allocated or not at all.
    const auto in_page =
        uint32_t((kPageBytes - fetch_address_ % kPageBytes) / sizeof(RawInstruction));
    const auto chunk = std::span(fetched_).first(std::clamp(in_page, 1U, unfetched()));
    if (fetch_address_ > UINT32_MAX || !dram_.read(fetch_address_, std::as_writable_bytes(chunk))) {
      verdict().report(FaultKind::DramRange, next_, [&] {
        return fmt::format("it lies at DRAM {:#x}, outside the allocated pages", fetch_address_);
      });
      return false;
    }
    fetch_address_ += chunk.size_bytes();
    chunk_ = chunk;
    return true;
  }

  Stamp come_to_rest() {
    timing_->steady.interrupt();
    timing_->model.run();
    running_ = false;

    if (verdict().error()) {
      hazards().close_reads();
    } else if (!is_settled()) {
      listing_.keep_launch();
    }
    return 0;
  }

  // Nearly every instruction can run as soon as it is fetched. Stops at the first that cannot.
  [[gnu::noinline]] void run_unqueued() {
    const Stamp first = next_;
    Stamp stamp = first;
    for (const RawInstruction& bits : chunk_) {
      Decoded& decoded = decode_cache_.of(bits);
      const bool ran =
          decoded.module == Module::Load      ? try_to_run<Module::Load>(decoded, bits, stamp)
          : decoded.module == Module::Compute ? try_to_run<Module::Compute>(decoded, bits, stamp)
                                              : try_to_run<Module::Store>(decoded, bits, stamp);
      if (!ran) [[unlikely]]
        break;
      ++stamp;
    }
    chunk_ = chunk_.subspan(size_t(stamp - first));
    next_ = stamp;
  }

  template <Module M>
  [[gnu::always_inline]] bool try_to_run(Decoded& decoded, const RawInstruction& bits,
                                         Stamp stamp) {
    const unsigned tokens =
        decoded.cost.tokens & (live_token_bits(M) | (M == Module::Compute ? kIsFinish : 0));
    if ((tokens & kIsFinish) != 0 || !queues_.can_take(M, tokens) || !queues_.can_give(M, tokens) ||
        !execute<M, false>(decoded, bits, stamp, false)) [[unlikely]] {
      return false;
    }
    queues_.give(M, tokens, stamp);
    return true;
  }

  // Moves an instruction from fetch to its queue, unless that is full.
  bool enqueue() {
    timing_->steady.interrupt();
    const Queues::Entry entry{chunk_.front(), next_};
    const Module module = module_of(entry.bits);
    if (queues_.is_full(module)) return false;
    if (opcode_of(entry.bits) == Opcode::Finish) {
      timing_->model.add_barrier(queues_.yet_to_run(Module::Load),
                                 queues_.yet_to_run(Module::Store));
    }
    timing_->model.route(module);
    // Fetch refuses it, even if it will never have its tokens.
    if (const Decoded& decoded = decode_cache_.of(entry.bits);
        decoded.kind == Decoded::Kind::Illegal) {
      executor_.refuse(FaultKind::IllegalInstruction, entry.stamp, decoded.why_illegal);
    }
    if (observer_) unobserved_[size_t(module)].push_back(entry);
    queues_.push(module, entry);
    chunk_ = chunk_.subspan(1);
    ++next_;
    return true;
  }

  // Takes a queued instruction one stage further. Returns false if it would pass the horizon.
  bool resume(Module module) {
    Queues::Entry& entry = queues_.front(module);
    if (!entry.has_run) {
      const bool overtakes = queues_.earliest() < entry.stamp;
      Decoded& decoded = decode_cache_.of(entry.bits);
      entry.has_run = module == Module::Load
                          ? execute<Module::Load>(decoded, entry.bits, entry.stamp, overtakes)
                      : module == Module::Compute
                          ? execute<Module::Compute>(decoded, entry.bits, entry.stamp, overtakes)
                          : execute<Module::Store>(decoded, entry.bits, entry.stamp, overtakes);
      return entry.has_run;
    }
    if (opcode_of(entry.bits) == Opcode::Finish) {
      finished_ = entry.stamp;
      queues_.clock(module).join({{finished_, finished_, finished_}});
      done_ = true;
    }
    queues_.give(module, token_bits(entry.bits, module), entry.stamp);
    queues_.pop(module);
    return true;
  }

  // Takes the tokens and runs. Returns false, having done nothing, if that would pass the horizon.
  template <Module M, bool kWasQueued = true>
  [[gnu::always_inline]] bool execute(Decoded& decoded, const RawInstruction& bits, Stamp stamp,
                                      bool overtakes) {
    const bool loops = M == Module::Compute && decoded.kind == Decoded::Kind::Loops &&
                       executor_.bind(decoded, stamp);
    if (loops && decoded.cost.cycles > kLongLoop && !has_time_for(decoded.cost.cycles)) [[unlikely]]
      return false;
    queues_.take<M>(decoded.cost.tokens, stamp);
    const Executor::Actor actor{&queues_.clock(M), stamp, overtakes};
    const auto time = [&](uint64_t identity, const Cost& cost, uint32_t first_beat)
        __attribute__((always_inline)) {
      if constexpr (kWasQueued) {
        timing_->model.describe(M, cost, first_beat);
      } else {
        timing_->steady.add(identity + first_beat, M, cost, first_beat);
      }
    };
    if (loops) {
      executor_.run_loops(decoded, actor);
      time(decoded.identity, decoded.cost, 0);
      return true;
    }
    if (decoded.kind == Decoded::Kind::Transfer) [[likely]] {
      const uint64_t element = executor_.run_transfer<M>(decoded, bits, actor);
      if (element != Executor::kOutOfRange) [[likely]] {
        time(decoded.identity, decoded.cost,
             uint32_t(element) * decoded.element_beats & decoded.first_beat_mask);
        return true;
      }
    } else if (decoded.kind == Decoded::Kind::Illegal) {
      executor_.refuse(FaultKind::IllegalInstruction, stamp, decoded.why_illegal);
    } else if (decoded.kind != Decoded::Kind::Loops) {
      executor_.show(stamp);
    }
    time(~decoded.identity, idle_cost(decoded.cost.tokens), 0);
    return true;
  }

  // The horizon is checked between chunks, but one loop nest can run for hours.
  bool has_time_for(uint64_t cycles) {
    if (long_loops_end_ + cycles > horizon_ && !verdict().error()) return false;
    long_loops_end_ += cycles;
    return true;
  }

  Verdict& verdict() { return executor_.verdict(); }
  Hazards& hazards() { return executor_.hazards(); }

  static constexpr uint64_t kLongLoop = 4096;

  Design design_;
  Codec codec_;
  Dram& dram_;
  Listing listing_;
  Queues queues_;
  DecodeCache decode_cache_;
  Executor executor_;
  struct Timing {
    explicit Timing(const Design& design) : model(design), steady(model) {}
    CycleModel model;
    SteadyState steady;
  };
  std::optional<Timing> timing_;

  // The launch: its first stamp, the next to be fetched, and one past its last.
  Stamp first_ = 1;
  Stamp next_ = 1;
  Stamp end_ = 1;
  Stamp finished_ = 0;  // The last FINISH to retire.
  uint64_t fetch_address_ = 0;
  std::array<RawInstruction, CycleModel::kMostAhead> fetched_;
  std::span<const RawInstruction> chunk_;  // What is left of fetched_.
  uint64_t horizon_ = 0;
  uint64_t long_loops_end_ = 0;  // The launch cannot end before this cycle.
  bool running_ = false;
  bool done_ = false;

  SimulatedPlatform::Observer observer_;
  std::array<std::deque<Queues::Entry>, 3> unobserved_;  // Not yet retired in the cycle model.
};

Machine::Machine(const Design& design, Dram& dram, const SimulationOptions& options) {
  design.validate();
  state_ = std::make_unique<State>(design, dram, options);
}

Machine::~Machine() = default;

void Machine::ignore_tensor_addresses() { state_->executor_.ignore_tensor_addresses(); }
void Machine::skip_values(bool skip) { state_->executor_.skip_values(skip); }
void Machine::host_wrote(uint64_t address, size_t bytes) {
  state_->executor_.host_wrote(address, address + bytes);
}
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
bool Machine::is_pending() const { return !is_fetched() || !state_->queues_.empty(); }
bool Machine::is_done() const { return state_->done_; }

std::pair<FaultKind, uint32_t> Machine::fault() const {
  if (const auto& error = state_->verdict().error()) return {error->kind, error->instruction};
  if (state_->first_ == state_->end_ && state_->queues_.empty()) return {FaultKind::None, 0};
  const Stamp earliest = std::min({state_->queues_.earliest(), state_->next_, state_->end_ - 1});
  return {FaultKind::None, state_->listing_.place(earliest).index};
}

std::vector<Diagnostic> Machine::take_diagnostics(Awaited awaited) {
  return state_->take_diagnostics(awaited);
}

uint64_t Machine::cycles() const { return state_->timing_->model.now(); }

uint64_t Machine::skipped_instructions() const { return state_->timing_->steady.skipped(); }

Counters Machine::counters() const {
  Counters counters = state_->executor_.counters();
  state_->timing_->model.count(counters);
  return counters;
}

std::vector<int32_t> Machine::peek(Memory buffer, uint32_t index) const {
  return state_->executor_.peek(buffer, index);
}

std::string Machine::describe_queues() const {
  return sim::describe_queues(state_->listing_, state_->queues_, state_->unfetched());
}

void Machine::observe(SimulatedPlatform::Observer observer) {
  state_->observe(std::move(observer));
}
void Machine::inspect(Inspector inspector) { state_->executor_.inspect(std::move(inspector)); }

void Machine::report(FaultKind kind, const std::string& message) {
  const Stamp stamp = state_->executor_.inspected();
  const size_t headline_end = std::min(message.find('\n'), message.size());
  state_->verdict().report(kind, stamp, [&] {
    return std::string(message).insert(headline_end, state_->listing_.quote(stamp));
  });
}

}  // namespace vtakit::sim
