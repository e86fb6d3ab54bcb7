#include "vtakit/runtime/critical_path.hpp"

#include <algorithm>

#include "vtakit/isa/timing.hpp"

namespace vtakit {
namespace {

constexpr size_t kNone = SIZE_MAX;

Work work_of(Memory loaded) {
  if (loaded == Memory::Param) return Work::LoadParam;
  constexpr std::array kByBuffer{Work::LoadUop, Work::LoadWgt, Work::LoadInp, Work::LoadAcc};
  return kByBuffer[size_t(buffer_of(loaded))];
}

// One queue is first in, first out. It may hold tokens from before the recording: as many as the
// takers need to be on time.
void match(const std::vector<Retirement>& all, Module giver, Module taker,
           std::vector<Handover>& found) {
  const auto gives = giver < taker ? &Tokens::push_next : &Tokens::push_prev;
  const auto takes = giver < taker ? &Tokens::pop_prev : &Tokens::pop_next;
  std::vector<size_t> givers;
  std::vector<size_t> takers;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].module == giver && tokens_of(all[i].bits).*gives) givers.push_back(i);
    if (all[i].module == taker && tokens_of(all[i].bits).*takes) takers.push_back(i);
  }
  size_t spare = 0;
  for (size_t taken = 0, given = 0; taken < takers.size(); ++taken) {
    while (given < givers.size() && all[givers[given]].end <= all[takers[taken]].start) ++given;
    if (taken >= given + spare) ++spare;
  }
  for (size_t i = spare; i < takers.size(); ++i) found.push_back({givers[i - spare], takers[i]});
}

// For each instruction, the others whose ends it may have waited for.
class Causes {
 public:
  explicit Causes(const Profile& profile) : all_(profile.retirements), causes_(all_.size()) {
    const double pace = double(timing::fetch_period(profile.design)) /
                        timing::instructions_per_burst(profile.design);
    std::array<std::vector<size_t>, kModules.size()> by_module;
    size_t latest = kNone;
    size_t gate = kNone;
    double dispatch = 0;
    for (size_t i = 0; i < all_.size(); ++i) {
      std::vector<size_t>& earlier = by_module[size_t(all_[i].module)];
      dispatch += pace;
      const auto hold_fetch_until = [&](size_t other) {
        if (other == kNone || double(all_[other].end) < dispatch) return;
        gate = other;
        dispatch = double(all_[other].end);
      };
      if (i == 0 || all_[i].launch != all_[i - 1].launch) {
        dispatch = i == 0 ? double(profile.first_cycle) : 0;
        hold_fetch_until(latest);
      }
      if (earlier.size() > kInstructionQueueDepth) {
        hold_fetch_until(earlier[earlier.size() - kInstructionQueueDepth - 1]);
      }
      causes_[i] = {earlier.empty() ? kNone : earlier.back(), gate};
      if (opcode_of(all_[i].bits) == Opcode::Finish) causes_[i].direct = latest;
      earlier.push_back(i);
      latest = later_of(latest, i);
    }
    for (const auto& [giver, taker] : handovers(profile)) {
      causes_[taker].direct = later_of(causes_[taker].direct, giver);
    }
    last_ = latest;
  }

  size_t last() const { return last_; }
  /// The last to end of its module's previous instruction, its givers and, for FINISH, all before.
  size_t direct(size_t i) const { return causes_[i].direct; }
  /// What last let fetch go on: room in a full queue, or the end of the previous launch.
  size_t fetch(size_t i) const { return causes_[i].fetch; }

 private:
  struct Cause {
    size_t direct;
    size_t fetch;
  };

  size_t later_of(size_t a, size_t b) const {
    return a == kNone || all_[b].end > all_[a].end ? b : a;
  }

  const std::vector<Retirement>& all_;
  std::vector<Cause> causes_;
  size_t last_ = kNone;
};

}  // namespace

Effort effort_of(const Codec& codec, const RawInstruction& raw) {
  if (format_of(raw) == Format::Finish) return {};
  if (is_transfer(raw)) {
    const Transfer transfer = transfer_of(raw);
    if (transfer.sram_count() == 0) return {};
    return {is_load(raw) ? work_of(transfer.memory) : Work::Store,
            uint64_t{transfer.y_size} * transfer.x_size *
                codec.config().element_bytes(transfer.memory)};
  }
  const auto operation = codec.decode(raw).operation;
  const auto* gemm = std::get_if<Gemm>(&operation);
  const uint64_t steps = gemm != nullptr ? gemm->steps() : std::get<Alu>(operation).steps();
  if (steps == 0) return {};
  return {gemm == nullptr ? Work::Alu : gemm->reset ? Work::Reset : Work::Gemm, 0, steps};
}

std::vector<Handover> handovers(const Profile& profile) {
  std::vector<Handover> found;
  for (const Module neighbour : {Module::Load, Module::Store}) {
    match(profile.retirements, neighbour, Module::Compute, found);
    match(profile.retirements, Module::Compute, neighbour, found);
  }
  std::ranges::stable_sort(found, {}, &Handover::taker);
  return found;
}

std::vector<Stretch> critical_path(const Profile& profile) {
  const std::vector<Retirement>& all = profile.retirements;
  const Codec codec(profile.design.config);
  const Causes causes(profile);
  std::vector<Stretch> path;
  for (size_t i = causes.last(); i != kNone;) {
    const Work work = effort_of(codec, all[i].bits).work;
    const uint64_t start = all[i].start;
    if (const size_t cause = causes.direct(i);
        cause != kNone && all[cause].end >= start && all[cause].end < all[i].end) {
      path.push_back({i, work, all[cause].end, all[i].end});
      i = cause;
      continue;
    }
    // Its module was free and its tokens were there, so it had not been fetched.
    path.push_back({i, work, start, all[i].end});
    const size_t gate = causes.fetch(i);
    const bool is_gated = gate != kNone && all[gate].end <= start && start < all[i].end;
    const uint64_t since = is_gated ? all[gate].end : std::min(profile.first_cycle, start);
    if (since < start) path.push_back({i, Work::Fetch, since, start});
    i = is_gated ? gate : kNone;
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace vtakit
