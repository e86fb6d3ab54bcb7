#include "slow_checker.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <set>

#include "vtakit/isa/codec.hpp"

namespace vtakit::test {
namespace {

// A byte of DRAM is its address. Buffer elements lie above every address that can be formed.
using Place = uint64_t;
using Places = std::vector<Place>;  // Sorted.
constexpr Place kFirstElement = uint64_t{1} << 60;
constexpr Place element(Memory buffer, uint64_t index) {
  return kFirstElement * (1 + uint64_t(buffer)) + index;
}

void tidy(Places& places) {
  if (!std::ranges::is_sorted(places)) std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
}

bool meet(const Places& some, const Places& others) {
  if (some.size() > others.size()) return meet(others, some);
  return std::ranges::any_of(some,
                             [&](Place at) { return std::ranges::binary_search(others, at); });
}

struct Node {
  RawInstruction bits;
  uint32_t index = 0;          // In its launch.
  Places bytes;                // Where fetch reads it.
  size_t finished_before = 0;  // So many instructions were over, by a FINISH, at its launch.
  bool has_run = false;
  std::set<size_t> predecessors;  // Direct ones.
  Places reads;
  Places writes;
};

// Runs the queues, to learn which instructions run, what each follows, and what it touches.
class SlowChecker {
 public:
  explicit SlowChecker(const Config& config) : codec_(config), uops_(config.depth(Memory::Uop)) {}

  bool is_fetched() const { return fetched_ == nodes_.size(); }

  Verdict play(const Case::Run& run, const std::vector<RawInstruction>& instructions) {
    for (const Blob& blob : run.write) write(blob);
    bases_ = run.base;
    done_ = false;
    for (uint32_t i = 0; i < instructions.size(); ++i) {
      Node& node = nodes_.emplace_back(Node{instructions[i], i, {}, finished_});
      for (size_t byte = 0; byte < sizeof node.bits; ++byte) {
        node.bytes.push_back(run.instructions.address + i * sizeof node.bits + byte);
      }
    }
    while (fetch() ||
           std::ranges::any_of(kModules, [&](Module m) { return start(m) || retire(m); })) {
    }
    return lowest_fault(run.wait);
  }

 private:
  // Among the faults of one instruction, these go in the order of FaultKind, and then the endings.
  using Fault = std::tuple<size_t, bool, FaultKind>;
  static Fault fault(size_t node, FaultKind kind) {
    return {node, kind == FaultKind::Deadlock || kind == FaultKind::NoFinish, kind};
  }

  // --- The host's memory ---

  void write(const Blob& blob) {
    uint64_t at = blob.address();
    for (const std::byte byte : blob.bytes()) {
      pages_[at / kPageBytes][at % kPageBytes] = byte;
      ++at;
    }
  }

  uint32_t word_at(uint64_t address) const {
    uint32_t word = 0;
    std::memcpy(&word, &pages_.at(address / kPageBytes)[address % kPageBytes], sizeof word);
    return word;
  }

  // --- Queues ---

  using TokenQueue = std::deque<size_t>;  // The givers.

  // The queues that the first instruction of a module takes from, or gives to.
  std::vector<TokenQueue*> token_queues(Module module, bool gives) {
    const Tokens tokens = tokens_of(nodes_[queues_[module].front()].bits);
    std::vector<TokenQueue*> queues;
    const auto add = [&](Module other) {
      queues.push_back(gives ? &tokens_[{module, other}] : &tokens_[{other, module}]);
    };
    if (module != Module::Load && (gives ? tokens.push_prev : tokens.pop_prev)) {
      add(Module(int(module) - 1));
    }
    if (module != Module::Store && (gives ? tokens.push_next : tokens.pop_next)) {
      add(Module(int(module) + 1));
    }
    return queues;
  }

  bool fetch() {
    if (is_fetched()) return false;
    std::deque<size_t>& queue = queues_[module_of(nodes_[fetched_].bits)];
    if (queue.size() == kInstructionQueueDepth + 1) return false;  // One is in the module's hands.
    if (is_illegal(nodes_[fetched_].bits)) {
      faults_.insert(fault(fetched_, FaultKind::IllegalInstruction));
    }
    queue.push_back(fetched_++);
    return true;
  }

  bool start(Module module) {
    if (queues_[module].empty() || nodes_[queues_[module].front()].has_run) return false;
    const size_t id = queues_[module].front();
    Node& node = nodes_[id];
    const auto sources = token_queues(module, false);
    if (std::ranges::any_of(sources, &TokenQueue::empty)) return false;
    if (opcode_of(node.bits) == Opcode::Finish) {
      if (lowest_unretired() < id) return false;
      for (size_t earlier = 0; earlier < id; ++earlier) node.predecessors.insert(earlier);
    }
    for (TokenQueue* source : sources) {
      node.predecessors.insert(source->front());
      source->pop_front();
    }
    if (last_run_.contains(module)) node.predecessors.insert(last_run_[module]);
    if (node.finished_before != 0) node.predecessors.insert(node.finished_before - 1);
    last_run_[module] = id;
    order_.push_back(id);
    node.has_run = true;
    execute(id);
    return true;
  }

  bool retire(Module module) {
    if (queues_[module].empty() || !nodes_[queues_[module].front()].has_run) return false;
    const size_t id = queues_[module].front();
    const auto sinks = token_queues(module, true);
    const auto is_full = [](const TokenQueue* sink) { return sink->size() == kTokenQueueDepth; };
    if (std::ranges::any_of(sinks, is_full)) return false;
    for (TokenQueue* sink : sinks) sink->push_back(id);
    if (opcode_of(nodes_[id].bits) == Opcode::Finish) {
      done_ = true;
      finished_ = id + 1;
    }
    queues_[module].pop_front();
    return true;
  }

  size_t lowest_unretired() const {
    size_t lowest = fetched_;
    for (const auto& [module, queue] : queues_) {
      if (!queue.empty()) lowest = std::min(lowest, queue.front());
    }
    return lowest;
  }

  // --- What an instruction touches ---

  bool is_illegal(const RawInstruction& bits) const {
    const Transfer transfer = transfer_of(bits);
    switch (opcode_of(bits)) {
      case Opcode::Load: return transfer.x_size != 0 && transfer.memory == Memory::Out;
      case Opcode::FilledLoad: return transfer.x_size != 0 && transfer.memory != Memory::Inp;
      case Opcode::Store:
        if (const auto how = store_of(bits).requantise) return int(how->step) == 3;
        return transfer.x_size != 0 && (transfer.memory != Memory::Out || transfer.pad.any());
      case Opcode::Alu: return std::get<Alu>(codec_.decode(bits).operation).op > AluOp::Mul;
      case Opcode::Gemm:
      case Opcode::GemmWith:
      case Opcode::Finish: return false;
    }
    return true;
  }

  void execute(size_t id) {
    Node& node = nodes_[id];
    if (is_illegal(node.bits)) return;
    const FaultKind kind = std::visit([&](const auto& operation) { return touch(operation, node); },
                                      codec_.decode(node.bits).operation);
    if (kind != FaultKind::None) faults_.insert(fault(id, kind));
    // One that races with itself still runs.
    if (kind != FaultKind::None && kind != FaultKind::Race) node.reads = node.writes = {};
    tidy(node.reads);
    tidy(node.writes);
  }

  static FaultKind touch(const Finish& /*finish*/, Node& /*node*/) { return FaultKind::None; }

  FaultKind touch(const Store& store, Node& node) {
    if (store.requantise && !gather(store, *store.requantise, node.reads)) {
      return FaultKind::SramRange;
    }
    return copy(store, node.reads, node.writes);
  }

  // Adds what each element needs to be requantised. Returns whether all of that exists.
  bool gather(const Transfer& store, const Requantise& how, Places& reads) const {
    const uint64_t block = codec_.config().block();
    const auto read_records = [&](uint64_t first, uint64_t count) {
      for (uint64_t i = 0; i < count; ++i) reads.push_back(element(Memory::Param, first + i));
    };
    for (uint64_t i = 0; i < store.sram_count(); ++i) {
      const std::array<uint64_t, 3> steps{0, i / store.x_size, i % store.x_size};
      const uint64_t scales = how.scales + steps.at(size_t(how.step));
      const uint64_t furthest = std::max(store.sram_base, how.addend.value_or(0)) + i;
      if (scales >= 32 || furthest >= codec_.config().depth(Memory::Acc)) return false;
      if (how.addend) reads.push_back(element(Memory::Acc, *how.addend + i));
      read_records(scales * block, block);
      if (how.uses_table) read_records(32 * block, 32);
      read_records(32 * block + 32, 2);
    }
    return true;
  }

  FaultKind touch(const Load& load, Node& node) {
    const FaultKind kind = copy(load, node.writes, node.reads);
    if (kind != FaultKind::None || load.memory != Memory::Uop) return kind;
    for (uint64_t i = 0; i < load.sram_count(); ++i) {
      const uint64_t y = i / load.padded_width() - load.pad.top;  // Wraps within the padding.
      const uint64_t x = i % load.padded_width() - load.pad.left;
      const bool is_padding = y >= load.y_size || x >= load.x_size;
      uops_[load.sram_base + i] = codec_.decode(is_padding ? 0 : word_at(address_of(load, y, x)));
    }
    return kind;
  }

  uint64_t address_of(const Transfer& transfer, uint64_t y, uint64_t x) const {
    return bases_.of(transfer.memory) + (transfer.dram_base + y * transfer.x_stride + x) *
                                            codec_.config().element_bytes(transfer.memory);
  }

  FaultKind copy(const Transfer& transfer, Places& elements, Places& bytes) const {
    if (transfer.x_size == 0) return FaultKind::None;
    const Memory buffer = buffer_of(transfer.memory);
    for (uint64_t i = 0; i < transfer.sram_count(); ++i) {
      if (transfer.sram_base + i >= codec_.config().depth(buffer)) return FaultKind::SramRange;
      elements.push_back(element(buffer, transfer.sram_base + i));
    }
    for (uint64_t y = 0; y < transfer.y_size; ++y) {
      const uint64_t end = address_of(transfer, y, transfer.x_size);
      for (uint64_t at = address_of(transfer, y, 0); at < end; ++at) {
        if (!pages_.contains(at / kPageBytes)) return FaultKind::DramRange;
        bytes.push_back(at);
      }
    }
    return FaultKind::None;
  }

  struct Operand {
    uint32_t MicroOp::*index;
    uint32_t Loop::*factor;
    Memory buffer;
    Places& places;
  };

  FaultKind touch(const Gemm& gemm, Node& node) {
    const Operand result{&MicroOp::dst, &Loop::dst, Memory::Acc, node.writes};
    if (gemm.reset) return loop(gemm, node, {result});
    const Operand before{&MicroOp::dst, &Loop::dst, Memory::Acc, node.reads};
    const Operand input{&MicroOp::src, &Loop::src, Memory::Inp, node.reads};
    const Operand weight{&MicroOp::wgt, &Loop::wgt, Memory::Wgt, node.reads};
    if (gemm.combine != Combine::Assign) return loop(gemm, node, {result, before, input, weight});

    const FaultKind kind = loop(gemm, node, {result, input, weight});
    tidy(node.writes);
    return kind == FaultKind::None && node.writes.size() < gemm.steps() ? FaultKind::Race : kind;
  }

  FaultKind touch(const Alu& alu, Node& node) {
    const Operand result{&MicroOp::dst, &Loop::dst, Memory::Acc, node.writes};
    const Operand first{&MicroOp::dst, &Loop::dst, Memory::Acc, node.reads};
    const Operand second{&MicroOp::src, &Loop::src, Memory::Acc, node.reads};
    return alu.use_imm ? loop(alu, node, {result, first})
                       : loop(alu, node, {result, first, second});
  }

  FaultKind loop(const LoopNest& nest, Node& node, std::initializer_list<Operand> operands) const {
    if (nest.outer.count == 0 || nest.inner.count == 0) return FaultKind::None;
    for (uint32_t u = nest.uop_begin; u < nest.uop_end; ++u) {
      if (u >= uops_.size()) return FaultKind::SramRange;
      node.reads.push_back(element(Memory::Uop, u));
      for (const Operand& operand : operands) {
        const uint64_t outer = nest.outer.*operand.factor;
        const uint64_t inner = nest.inner.*operand.factor;
        // A loop that does not move the index adds nothing after its first round.
        for (uint32_t o = 0; o < (outer == 0 ? 1 : nest.outer.count); ++o) {
          for (uint32_t i = 0; i < (inner == 0 ? 1 : nest.inner.count); ++i) {
            const uint64_t index = uops_[u].*operand.index + o * outer + i * inner;
            if (index >= codec_.config().depth(operand.buffer)) return FaultKind::SramRange;
            operand.places.push_back(element(operand.buffer, index));
          }
        }
      }
    }
    return FaultKind::None;
  }

  // --- Faults ---

  // follows[b][a] says that a path leads from a to b.
  using Adjacency = std::vector<std::vector<uint8_t>>;

  Adjacency close_graph() const {
    Adjacency follows(nodes_.size(), std::vector<uint8_t>(nodes_.size()));
    for (const size_t id : order_) {
      for (const size_t direct : nodes_[id].predecessors) {
        follows[id][direct] = 1;
        std::ranges::transform(follows[id], follows[direct], follows[id].begin(), std::bit_or<>());
      }
    }
    return follows;
  }

  void find_races(const Adjacency& follows, std::set<Fault>& faults) const {
    for (const size_t a : order_) {
      const Places& written = nodes_[a].writes;
      if (written.empty()) continue;
      for (const size_t b : order_) {
        if (a == b || follows[a][b] != 0 || follows[b][a] != 0) continue;
        if (meet(written, nodes_[b].reads) || meet(written, nodes_[b].writes)) {
          faults.insert(fault(std::max(a, b), FaultKind::Race));
        }
      }

      // Fetch reads in order, so it is done with all up to the latest that `a` is or follows.
      size_t latest = a;
      for (size_t b = a; b < nodes_.size(); ++b) latest = follows[a][b] != 0 ? b : latest;
      for (size_t b = latest + 1; b < nodes_.size() && nodes_[b].finished_before <= a; ++b) {
        if (meet(written, nodes_[b].bytes)) faults.insert(fault(b, FaultKind::Race));
      }
    }
  }

  // Every instruction reads an element before it writes it, so its own writes do not help it.
  void find_uninitialised_reads(const Adjacency& follows, std::set<Fault>& faults) const {
    std::map<Place, std::vector<size_t>> writers;
    for (const size_t id : order_) {
      for (const Place place : nodes_[id].writes) {
        if (place >= kFirstElement) writers[place].push_back(id);
      }
    }
    for (const size_t id : order_) {
      const auto comes_too_late = [&](size_t writer) {
        return writer == id || follows[writer][id] != 0;
      };
      for (const Place place : nodes_[id].reads) {
        if (place >= kFirstElement && std::ranges::all_of(writers[place], comes_too_late)) {
          faults.insert(fault(id, FaultKind::Uninitialised));
        }
      }
    }
  }

  Verdict lowest_fault(bool host_waits) const {
    std::set<Fault> faults = faults_;
    const Adjacency follows = close_graph();
    find_races(follows, faults);
    find_uninitialised_reads(follows, faults);
    // Until the host waits in vain, a later launch may yet bring the tokens.
    const bool waits_in_vain = !is_fetched() || (host_waits && !done_);
    if (waits_in_vain && lowest_unretired() < nodes_.size()) {
      faults.insert(fault(lowest_unretired(), FaultKind::Deadlock));
    } else if (waits_in_vain) {
      faults.insert(fault(nodes_.size() - 1, FaultKind::NoFinish));
    }
    if (faults.empty()) return {};
    const auto& [id, is_ending, kind] = *faults.begin();
    return {kind, nodes_[id].index};
  }

  Codec codec_;
  Bases bases_;
  std::map<uint64_t, std::array<std::byte, kPageBytes>> pages_;
  std::vector<MicroOp> uops_;

  std::vector<Node> nodes_;  // In program order, over all launches.
  size_t fetched_ = 0;
  size_t finished_ = 0;
  bool done_ = false;
  std::map<Module, std::deque<size_t>> queues_;
  std::map<std::pair<Module, Module>, TokenQueue> tokens_;  // By giver and taker.
  std::map<Module, size_t> last_run_;
  std::vector<size_t> order_;  // In which they ran.
  std::set<Fault> faults_;     // Those that need no graph.
};

}  // namespace

std::vector<Verdict> check_slowly(const Case& program) {
  SlowChecker checker(program.config);
  std::vector<Verdict> verdicts;
  for (size_t run = 0; run < program.runs.size() && checker.is_fetched(); ++run) {
    verdicts.push_back(checker.play(program.runs[run], program.instructions(run)));
  }
  return verdicts;
}

}  // namespace vtakit::test
