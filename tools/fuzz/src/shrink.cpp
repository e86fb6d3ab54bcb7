#include "vtakit/fuzz/shrink.hpp"

#include <algorithm>

#include "bits.hpp"
#include "vtakit/fuzz/generate.hpp"

namespace vtakit::fuzz {
namespace {

struct Line {
  size_t run;
  RawInstruction bits;
  bool operator==(const Line&) const = default;
};
using Lines = std::vector<Line>;

// Fields that mean less work when they are lower.
constexpr std::array kSizes{Field::YSize,  Field::XSize,    Field::YPad0,     Field::YPad1,
                            Field::XPad0,  Field::XPad1,    Field::UopEnd,    Field::IterOut,
                            Field::IterIn, Field::UseTable, Field::ScalesStep};

// Clears a bit and its partner, the same in number at the other end of the queue.
void remove_token(Lines& lines, const TokenQueue& queue, size_t number) {
  size_t given = 0;
  size_t taken = 0;
  for (Line& line : lines) {
    if (queue.is_given_by(line.bits) && given++ == number) queue.push.set(line.bits, 0);
    if (queue.is_taken_by(line.bits) && taken++ == number) queue.pop.set(line.bits, 0);
  }
}

RawInstruction tokens_alone(const RawInstruction& raw) {
  if (opcode_of(raw) == Opcode::Finish) return raw;
  RawInstruction blank = no_op(module_of(raw));
  for (const Slot slot : kTokenSlots) slot.set(blank, slot.get(raw));
  return blank;
}

class Shrinker {
 public:
  Shrinker(Case program, const std::function<bool(Case&)>& still_fails)
      : original_(program), best_(std::move(program)), still_fails_(still_fails) {
    for (size_t run = 0; run < original_.runs.size(); ++run) {
      for (const RawInstruction& raw : original_.instructions(run)) lines_.push_back({run, raw});
    }
  }

  Case run() {
    for (Lines before; before != lines_;) {
      before = lines_;
      remove_instructions();
      blank_instructions();
      remove_tokens();
      lower_sizes();
    }
    return best_;
  }

 private:
  // A run without instructions hands its data on to the next.
  Case assemble(const Lines& lines) const {
    Case program{original_.config};
    std::vector<Blob> data;
    for (size_t index = 0; index < original_.runs.size(); ++index) {
      std::vector<RawInstruction> code;
      for (const Line& line : lines) {
        if (line.run == index) code.push_back(line.bits);
      }
      Case::Run run = original_.runs[index];
      data.insert(data.end(), run.write.begin(), run.write.end());
      if (code.empty()) continue;
      run.write = std::exchange(data, {});
      replace_instructions(run, code);
      program.runs.push_back(std::move(run));
    }
    return program;
  }

  template <class Edit>
  bool attempt(Edit edit) {
    Lines lines = lines_;
    edit(lines);
    if (lines.empty() || lines == lines_) return false;
    Case program = assemble(lines);
    if (!program.runs.back().wait || !still_fails_(program)) return false;
    lines_ = std::move(lines);
    best_ = std::move(program);
    return true;
  }

  // Calls edit(lines, begin, end) for ever shorter stretches, from the last to the first.
  template <class Edit>
  void bisect(size_t count, Edit edit) {
    for (size_t length = std::bit_floor(count); length > 0; length /= 2) {
      for (size_t end = count; end > 0; end -= std::min(end, length)) {
        attempt([&](Lines& lines) { edit(lines, end - std::min(end, length), end); });
      }
    }
  }

  void remove_instructions() {
    for (size_t run = 0; run < original_.runs.size(); ++run) {
      attempt([&](Lines& lines) {
        std::erase_if(lines, [&](const Line& line) { return line.run > run; });
      });
    }
    bisect(lines_.size(), [](Lines& lines, size_t begin, size_t end) {
      if (end <= lines.size())
        lines.erase(lines.begin() + ptrdiff_t(begin), lines.begin() + ptrdiff_t(end));
    });
  }

  void blank_instructions() {
    bisect(lines_.size(), [](Lines& lines, size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) lines[i].bits = tokens_alone(lines[i].bits);
    });
  }

  void remove_tokens() {
    for (const TokenQueue& queue : kTokenQueues) {
      const auto given = std::ranges::count_if(
          lines_, [&](const Line& line) { return queue.is_given_by(line.bits); });
      bisect(size_t(given), [&](Lines& lines, size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) remove_token(lines, queue, begin);
      });
    }
  }

  void lower_sizes() {
    const FieldSlots slots(original_.config);
    for (size_t i = 0; i < lines_.size(); ++i) {
      for (const Field field : kSizes) {
        const Slot slot = slots.slot(format_of(lines_[i].bits), field);
        const auto lower = [&](uint32_t value) {
          return attempt([&](Lines& lines) { slot.set(lines[i].bits, value); });
        };
        for (uint32_t value = 0; (value = slot.get(lines_[i].bits)) != 0;) {
          if (!lower(value / 2) && !lower(value - 1)) break;
        }
      }
    }
  }

  Case original_;
  Case best_;
  Lines lines_;
  const std::function<bool(Case&)>& still_fails_;
};

}  // namespace

Case shrink(Case program, const std::function<bool(Case&)>& still_fails) {
  return Shrinker(std::move(program), still_fails).run();
}

}  // namespace vtakit::fuzz
