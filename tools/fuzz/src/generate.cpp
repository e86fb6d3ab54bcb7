#include "vtakit/fuzz/generate.hpp"

#include <algorithm>
#include <deque>

#include "bits.hpp"
#include "composer.hpp"

namespace vtakit::fuzz {
namespace {

using Code = std::vector<RawInstruction>;

constexpr std::string_view kCodeName = "instructions.bin";
constexpr uint32_t kHeldByModule = kInstructionQueueDepth + 1;

// Merges the three modules' streams in another order, so that tokens also flow backwards.
void interleave(std::span<RawInstruction> code, Random& random) {
  std::array<std::deque<RawInstruction>, kModules.size()> streams;
  for (const RawInstruction& raw : code) streams[size_t(module_of(raw))].push_back(raw);
  const uint32_t stay = random.one_of({1U, 4U, 100U});
  size_t module = random.below(streams.size());
  for (RawInstruction& raw : code) {
    if (random.one_in(stay)) module = random.below(streams.size());
    while (streams[module].empty()) module = random.below(streams.size());
    raw = streams[module].front();
    streams[module].pop_front();
  }
}

// A stretch that fits one queue cannot deadlock in any order, unless a FINISH waits within it.
void reorder(Code& code, Random& random) {
  for (auto begin = code.begin(); begin != code.end();) {
    const auto limit = begin + std::min<ptrdiff_t>(code.end() - begin, random.between(1, 200));
    const auto end = std::find_if(
        begin, limit, [](const RawInstruction& raw) { return opcode_of(raw) == Opcode::Finish; });
    interleave({begin, end}, random);
    begin = end == limit ? end : end + 1;
  }
}

// Starts with givers or takers of one queue so far ahead that they fill it or their own.
void flood(Code& code, Random& random) {
  const TokenQueue& queue = kTokenQueues[random.below(kTokenQueues.size())];
  RawInstruction leader = no_op(queue.giver);
  RawInstruction follower = no_op(queue.taker);
  queue.push.set(leader, 1);
  queue.pop.set(follower, 1);
  uint32_t lead = random.edgy(kTokenQueueDepth, kTokenQueueDepth + kHeldByModule);
  if (random.one_in(2)) {
    std::swap(leader, follower);
    lead = kHeldByModule - random.below(2);
  }
  Code prefix(lead, leader);
  for (uint32_t left = random.below(8); left > 0; --left) {
    prefix.insert(prefix.end(), {follower, leader});
  }
  prefix.insert(prefix.end(), lead, follower);
  code.insert(code.begin(), prefix.begin(), prefix.end());
}

void take_spare_token(Code& code, const TokenQueue& queue) {
  auto first = std::ranges::find(code, queue.taker, [](const auto& raw) { return module_of(raw); });
  if (first == code.end() || queue.is_taken_by(*first)) {
    first = code.insert(code.begin(), no_op(queue.taker));
  }
  queue.pop.set(*first, 1);
}

void give_spare_token(Code& code, const TokenQueue& queue) {
  const auto last = std::find_if(code.rbegin(), code.rend(),
                                 [&](const auto& raw) { return module_of(raw) == queue.giver; });
  const bool is_free = last != code.rend() && !queue.is_given_by(*last);
  queue.push.set(is_free ? *last : *code.insert(code.end() - 1, no_op(queue.giver)), 1);
}

// Load has no previous module, and store no next one.
void set_ignored_tokens(Code& code, Random& random) {
  for (RawInstruction& raw : code) {
    if (module_of(raw) == Module::Compute || !random.one_in(4)) continue;
    const bool is_load = module_of(raw) == Module::Load;
    (is_load ? kFixedSlot<Field::PopPrev> : kFixedSlot<Field::PopNext>).set(raw, random.below(2));
    (is_load ? kFixedSlot<Field::PushPrev> : kFixedSlot<Field::PushNext>).set(raw, random.below(2));
  }
}

// Few flips would reach the extension's own faults, so this aims at the first that it can cause.
void strain_extension(std::span<RawInstruction> code, Random& random) {
  for (RawInstruction& raw : code) {
    if (opcode_of(raw) == Opcode::Gemm) {
      return kFixedSlot<Field::Opcode>.set(raw, uint32_t(Opcode::GemmWith));
    }
    if (format_of(raw) != Format::Requantise) continue;
    const Slot slot = random.one_of({kFixedSlot<Field::Scales, Format::Requantise>,
                                     kFixedSlot<Field::ScalesStep, Format::Requantise>,
                                     kFixedSlot<Field::UseTable, Format::Requantise>,
                                     kFixedSlot<Field::Addend, Format::Requantise>});
    return slot.set(raw, random.edgy(0, slot.mask()));
  }
}

// Calls edit(instructions, index) for a few places.
template <class Edit>
Case damage(Case program, Random& random, Edit edit) {
  for (uint32_t left = random.small(1, 4); left > 0; --left) {
    const size_t run = random.below(program.runs.size());
    Code code = program.instructions(run);
    edit(code, random.below(code.size()));
    replace_instructions(program.runs[run], code);
  }
  return program;
}

}  // namespace

Case generate(uint64_t seed, const GeneratorOptions& options) {
  Random random(seed);
  Arena arena(options.config, random);
  Composer composer(options, random, arena);
  Case program{options.config};
  std::array<bool, kTokenQueues.size()> has_spare{};
  for (uint32_t waits = random.one_of({1, 1, 1, 2, 2, 3}); waits > 0; --waits) {
    const Bases bases = arena.choose_bases();
    Code code = composer.compose(bases);
    const bool is_tidy = random.one_in(2);  // Then the turns of an unrolled loop stay alike.
    if (!is_tidy) reorder(code, random);
    if (random.one_in(250)) flood(code, random);
    for (size_t i = 0; i < kTokenQueues.size(); ++i) {
      if (has_spare[i]) take_spare_token(code, kTokenQueues[i]);
      has_spare[i] = random.one_in(5);
      if (has_spare[i]) give_spare_token(code, kTokenQueues[i]);
    }
    if (!is_tidy) set_ignored_tokens(code, random);

    // A launch may end anywhere, even with instructions that wait for the next one's tokens.
    std::vector<Blob> pages = arena.take_pages();
    for (std::span<const RawInstruction> left = code; !left.empty();) {
      const size_t count = random.one_in(4) ? 1 + random.below(left.size()) : left.size();
      Case::Run& run = program.runs.emplace_back(Case::Run{.write = std::exchange(pages, {}),
                                                           .base = bases,
                                                           .instructions = {arena.place_launch()},
                                                           .wait = count == left.size()});
      replace_instructions(run, left.first(count));
      left = left.subspan(count);
    }
  }
  if (arena.constants().size() != 0) program.runs[0].write.push_back(arena.constants());
  return program;
}

Config random_config(Random& random) {
  Config config;
  config.log_batch = int(random.small(0, 2));
  config.log_block = int(random.between(0, 6));
  const auto log_bytes = [&](Memory memory, uint32_t deepest) {
    return config.log_element_bytes(memory) + int(random.edgy(1, deepest));
  };
  config.log_uop_bytes = log_bytes(Memory::Uop, 12);
  config.log_inp_bytes = log_bytes(Memory::Inp, 10);
  config.log_wgt_bytes = log_bytes(Memory::Wgt, 6);
  config.log_acc_bytes = log_bytes(Memory::Acc, 10);
  return config;
}

void replace_instructions(Case::Run& run, std::span<const RawInstruction> instructions) {
  std::erase_if(run.write, [](const Blob& blob) { return blob.name() == kCodeName; });
  run.write.push_back(Blob::of(run.instructions.address, instructions, std::string(kCodeName)));
  run.instructions.count = uint32_t(instructions.size());
}

Case damage_tokens(Case program, Random& random) {
  return damage(std::move(program), random, [&](Code& code, size_t index) {
    const TokenQueue& queue = kTokenQueues[random.below(kTokenQueues.size())];
    // Mostly a missing wait or an early token: a flip anywhere nearly always ends in a deadlock.
    const bool removes = random.one_in(2);
    const bool is_aimed = !random.one_in(4);
    for (size_t i = 0; is_aimed && i < code.size(); ++i) {
      RawInstruction& raw = code[(index + i) % code.size()];
      if (removes && queue.is_taken_by(raw)) return queue.pop.set(raw, 0);
      if (!removes && module_of(raw) == queue.giver) return queue.push.set(raw, 1);
    }
    const Slot slot = kTokenSlots[random.below(kTokenSlots.size())];
    slot.set(code[index], slot.get(code[index]) ^ 1);
  });
}

Case damage_bits(Case program, Random& random) {
  return damage(std::move(program), random, [&](Code& code, size_t index) {
    if (random.one_in(20)) {
      for (RawInstruction& raw : code) raw = noise(random);
    } else if (random.one_in(30)) {
      code.back() = no_op(Module::Compute);  // Most often, that was the FINISH.
    } else if (random.one_in(6)) {
      strain_extension(std::span(code).subspan(index), random);
    } else if (random.one_in(5)) {
      code[index] = noise(random);
    } else {
      const uint32_t bit = random.below(128);
      code[index].words[bit / 64] ^= uint64_t{1} << bit % 64;
    }
  });
}

}  // namespace vtakit::fuzz
