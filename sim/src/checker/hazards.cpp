#include "checker/hazards.hpp"

#include "vtakit/isa/fields.hpp"

namespace vtakit::sim {
namespace {

constexpr size_t kFetch = 2;
constexpr uint64_t kInstructionBytes = sizeof(RawInstruction);

// The first run of elements in `range` that satisfy `test`; empty if there is none.
template <class Test>
Range first_run(Range range, Test test) {
  Range run{range.first, 0};
  while (run.first < range.end() && !test(run.first)) ++run.first;
  while (run.end() < range.end() && test(run.end())) ++run.count;
  return run;
}

}  // namespace

Hazards::Hazards(const Config& config, std::function<void(const Race&)> on_race,
                 std::function<void(const UninitialisedRead&)> on_uninitialised)
    : on_race_(std::move(on_race)), on_uninitialised_(std::move(on_uninitialised)) {
  for (const Memory buffer : kBuffers) {
    Shared& shared = shared_of(buffer);
    shared.writes.trail = shared.reads.trail = BufferTrail(config.depth(buffer));
    shared.written_ahead.resize(config.depth(buffer));
  }
}

void Hazards::catch_up(Side& side, Stamp before) {
  for (; !side.ahead.empty() && side.ahead.front().stamp < before; side.ahead.pop_front()) {
    side.trail.mark(side.ahead.front().range, side.ahead.front().stamp);
  }
}

void Hazards::access_with_care(Memory buffer, Range range, Actor actor, Stamp known, bool writes) {
  if (!actor.overtakes) {
    for (Shared& any : buffers_) {
      catch_up(any.writes, actor.stamp);
      catch_up(any.reads, actor.stamp);
    }
  }
  find_race(buffer, range, actor.stamp, known, writes);

  Shared& shared = shared_of(buffer);
  if (writes) {
    settle_reads(buffer, range, known);
  } else if (!shared.writes.trail.is_complete(range)) {
    shared.open_reads.resize(shared.written_ahead.size());
    for (uint32_t i = range.first; i < range.end(); ++i) {
      if (is_written(shared, i) || shared.open_reads[i] != 0) continue;
      shared.open_reads[i] = actor.stamp;
      ++open_reads_;
    }
  }

  Side& own = writes ? shared.writes : shared.reads;
  if (actor.overtakes) {
    own.ahead.push_back({range, actor.stamp});
    if (writes) std::fill_n(shared.written_ahead.begin() + range.first, range.count, true);
  } else {
    own.trail.mark(range, actor.stamp);
  }
  irregular_ = open_reads_ != 0 || std::ranges::any_of(buffers_, [](const Shared& any) {
                 return !any.writes.ahead.empty() || !any.reads.ahead.empty();
               });
}

void Hazards::find_race(Memory buffer, Range range, Stamp stamp, Stamp known, bool writes) {
  Side& theirs = writes ? shared_of(buffer).reads : shared_of(buffer).writes;
  catch_up(theirs, std::max(stamp, known + 1));
  if (!theirs.trail.is_over(range, known)) {
    const Stamp other = theirs.trail.latest(range);
    const Range shared = first_run(range, [&](uint32_t i) { return theirs.trail[i] == other; });
    return on_race_({stamp, other, writes, buffer, shared.first, shared.end()});
  }
  for (const Side::Access& access : theirs.ahead) {
    const uint32_t begin = std::max(range.first, access.range.first);
    const uint32_t end = std::min(range.end(), access.range.end());
    if (begin < end) return on_race_({stamp, access.stamp, writes, buffer, begin, end});
  }
}

// A write decides the reads that found nothing: those before it were uninitialised, the rest race.
void Hazards::settle_reads(Memory buffer, Range range, Stamp known) {
  std::vector<Stamp>& open = shared_of(buffer).open_reads;
  if (open.empty()) return;
  for (uint32_t i = range.first; i < range.end() && open_reads_ != 0; ++i) {
    const Stamp reader = open[i];
    if (reader == 0) continue;
    const Range run =
        first_run({i, range.end() - i}, [&](uint32_t at) { return open[at] == reader; });
    if (reader <= known) on_uninitialised_({reader, buffer, run});
    std::fill_n(open.begin() + run.first, run.count, 0);
    open_reads_ -= run.count;
  }
}

void Hazards::close_reads() {
  if (open_reads_ == 0) return;
  for (const Memory buffer : kBuffers) {
    settle_reads(buffer, {0, uint32_t(shared_of(buffer).open_reads.size())}, INT32_MAX);
  }
}

void Hazards::read_own_with_care(Memory buffer, Range range, Stamp reader) {
  const Shared& shared = shared_of(buffer);
  const Range unwritten = first_run(range, [&](uint32_t i) { return !is_written(shared, i); });
  if (unwritten.count != 0) on_uninitialised_({reader, buffer, unwritten});
}

void Hazards::compare(DramTrail& trail, const DramRows& rows, Actor actor, Module other) {
  for (const auto& [stamp, begin, end] : trail.overlaps(rows, (*actor.clock)[other], actor.stamp)) {
    on_race_({actor.stamp, stamp, other != Module::Store, {}, begin, end});
  }
}

void Hazards::write_dram(const DramRows& rows, Actor actor) {
  compare(loads_[size_t(Module::Load)], rows, actor, Module::Load);
  compare(loads_[size_t(Module::Compute)], rows, actor, Module::Compute);
  for (DramTrail& trail : stores_) trail.add(rows, rows.address, actor.stamp);

  // Fetch is done with every instruction up to the latest that this store knows of.
  if (rows.address >= fetched_.end() || rows.end() <= fetched_.address) return;
  const Stamp behind = std::max(*std::ranges::max_element(actor.clock->known) + 1, first_fetched_);
  const uint64_t unread = fetched_.address + uint64_t(behind - first_fetched_) * kInstructionBytes;
  for (uint64_t row = 0, at = rows.address; row < rows.count; ++row, at += rows.stride) {
    const uint64_t begin = std::max(at, unread);
    const uint64_t end = std::min(at + rows.row_bytes, fetched_.end());
    if (begin >= end) continue;
    const auto victim = Stamp(first_fetched_ + (begin - fetched_.address) / kInstructionBytes);
    return on_race_({actor.stamp, victim, true, {}, begin, end, true});
  }
}

void Hazards::fetch(uint64_t address, uint32_t count, Stamp first, Stamp known) {
  fetched_ = {address, count * kInstructionBytes, count * kInstructionBytes, 1};
  first_fetched_ = first;
  for (const DramTrail::Overlap& overlap : stores_[kFetch].overlaps(fetched_, known, first)) {
    const auto victim = Stamp(first + (overlap.begin - address) / kInstructionBytes);
    on_race_({overlap.stamp, victim, true, {}, overlap.begin, overlap.end, true});
  }
}

void Hazards::renumber() {
  for (Shared& shared : buffers_) {
    for (Side* side : {&shared.writes, &shared.reads}) {
      catch_up(*side, INT32_MAX);
      side->trail.renumber();
    }
    shared.open_reads.clear();
  }
  open_reads_ = 0;
  irregular_ = false;
  loads_ = {};
  stores_ = {};
}

}  // namespace vtakit::sim
