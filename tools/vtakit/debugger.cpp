#include "debugger.hpp"

#include <fmt/format.h>

#include <bit>

#include "vtakit/isa/disassemble.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit::cli {
namespace {

std::optional<int64_t> no_names(const std::string&) { return std::nullopt; }

uint32_t read_number(Scanner& line, std::string_view what, int64_t lowest, int64_t highest) {
  return uint32_t(line.expression(no_names, what, lowest, highest));
}

// "[FIRST]" or "[FIRST..LAST]", to the end of the line.
std::pair<uint32_t, uint32_t> read_range(Scanner& line, std::string_view what, int64_t highest) {
  line.expect("[");
  const uint32_t first = read_number(line, what, 0, highest);
  const uint32_t last = line.accept("..") ? read_number(line, what, first, highest) : first;
  line.expect("]");
  line.expect_end();
  return {first, last};
}

// `words` are the record's two halves. Each record of the settings shows its own fields.
std::string describe_record(const Config& config, uint32_t index, std::span<const int32_t> words) {
  const requantiser::Record record = uint32_t(words[0]) | uint64_t{uint32_t(words[1])} << 32;
  if (index < config.table_index()) return disassemble(syntax::kChannelRecord, {&record, 1});
  if (index >= config.settings_index()) {
    return disassemble(syntax::kSettingsRecord, std::array{record, record},
                       index - config.settings_index());
  }
  const auto results = std::bit_cast<std::array<int8_t, sizeof record>>(record);
  const int first = int((index - config.table_index()) * results.size()) + INT8_MIN;
  return fmt::format("table, for {} to {}: {}", first, first + int(results.size()) - 1,
                     fmt::join(results, " "));
}

}  // namespace

struct Debugger::Command {
  std::string_view name;
  std::string_view arguments;
  std::string_view summary;
  void (Debugger::*run)(Scanner&);
};

// Any start of a name picks the first command that has it.
std::span<const Debugger::Command> Debugger::commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {"step", "[N]", "Run one instruction, or N; at a terminal, so does Enter", &Debugger::step},
      {"until", "[RUN:]N", "Go on until instruction N has run", &Debugger::until},
      {"continue", "", "Go on to a watched change, a fault or the end; Ctrl-C breaks in",
       &Debugger::resume},
      {"watch", "ELEMENTS", "Stop when they change", &Debugger::watch},
      {"unwatch", "[ELEMENTS]", "Stop watching them, or all", &Debugger::unwatch},
      {"print", "ELEMENTS", "Show them; also dram[FIRST..LAST], in bytes", &Debugger::print},
      {"list", "[[RUN:]N]", "Show the instructions around the last one, or around N",
       &Debugger::list},
      {"quit", "", "Leave", &Debugger::quit},
      {"queues", "", "Show what each module waits for, and the tokens", &Debugger::queues},
      {"help", "", "Show this", &Debugger::help},
  });
  return kCommands;
}

void Debugger::execute(Scanner& line) {
  const std::string word = line.peek_word();
  for (const Command& command : commands()) {
    if (word.empty() || !command.name.starts_with(word)) continue;
    line.word("a command");
    return (this->*command.run)(line);
  }
  line.refuse_next("a command (try help)");
}

void Debugger::help(Scanner& line) {
  line.expect_end();
  for (const Command& command : commands()) {
    fmt::print("  {:20} {}\n", fmt::format("{} {}", command.name, command.arguments),
               command.summary);
  }
  fmt::print(
      "ELEMENTS are like acc[5] or inp[0..3], of uop, wgt, inp, acc or param. First letters are "
      "enough.\n");
}

void Debugger::quit(Scanner& line) {
  line.expect_end();
  has_quit_ = true;
}

void Debugger::step(Scanner& line) {
  uint32_t left = line.at_end() ? 1 : read_number(line, "the count", 1, UINT32_MAX);
  line.expect_end();
  run_while([&] { return --left != 0; }, true);
}

void Debugger::resume(Scanner& line) {
  line.expect_end();
  run_while([] { return true; }, false);
}

void Debugger::until(Scanner& line) {
  const size_t at = line.position();
  const Position goal = read_position(line);
  const auto is_reached = [&] {
    return has_run_.contains(goal.first) && has_run_[goal.first][goal.second];
  };
  if (is_reached()) line.refuse(at, "this instruction has already run");
  run_while([&] { return !is_reached(); }, false);
}

void Debugger::run_while(const std::function<bool()>& goes_on, bool shows_each) {
  if (session_.has_ended()) return fmt::print("the program has ended\n");
  const auto has_changed = [&](const auto& watch) {
    return session_.peek(watch.first.first, watch.first.second) != watch.second;
  };
  while (const auto placed = session_.step()) {
    last_ = placed;
    const uint32_t count = session_.program().runs[placed->launch].instructions.count;
    has_run_.try_emplace(placed->launch, count).first->second[placed->index] = true;
    const bool stops =
        interrupted_ != 0 || std::ranges::any_of(watched_, has_changed) || !goes_on();
    if (interrupted_ != 0) fmt::print("\ninterrupted after\n");
    if (stops || shows_each) show({placed->launch, placed->index}, placed->bits, ' ');
    if (stops) break;
  }
  show_changes();
  if (session_.has_ended()) show_end();
}

void Debugger::show_changes() {
  for (auto& [element, seen] : watched_) {
    std::vector<int32_t> values = session_.peek(element.first, element.second);
    if (values == seen) continue;
    fmt::print("{}{}", format(element, seen, " was"), format(element, values, " now"));
    seen = std::move(values);
  }
}

void Debugger::show_end() const {
  const ReplayResult& result = session_.result();
  source_.print_diagnostics(result);
  if (result.ok())
    fmt::print("the program has ended well, after {}\n",
               counted(result.counters.cycles(), "cycle"));
}

void Debugger::show(Position position, const RawInstruction& bits, char mark) const {
  const auto [run, index] = position;
  const bool has_runs = session_.program().runs.size() > 1;
  fmt::print("{}{:>6} | {}\n", mark,
             has_runs ? fmt::format("{}:{}", run, index) : fmt::to_string(index),
             disassemble(codec_, bits));
}

void Debugger::list(Scanner& line) {
  constexpr uint32_t kAround = 5;
  const Position last = last_ ? Position(last_->launch, last_->index) : Position(session_.run(), 0);
  const auto [run, middle] = line.at_end() ? last : read_position(line);
  const std::vector<RawInstruction> instructions = session_.program().instructions(run);
  const size_t end = std::min<size_t>(middle + kAround + 1, instructions.size());
  for (uint32_t i = middle - std::min(middle, kAround); i < end; ++i) {
    const bool has_run = has_run_.contains(run) && has_run_[run][i];
    show({run, i}, instructions[i], !has_run ? ' ' : Position(run, i) == last ? '>' : '*');
  }
}

void Debugger::queues(Scanner& line) {
  line.expect_end();
  fmt::print("{}\n", session_.describe_queues());
}

void Debugger::watch(Scanner& line) {
  for (const Element& element : read_elements(line)) {
    watched_[element] = session_.peek(element.first, element.second);
  }
  fmt::print("watching {}\n", counted(watched_.size(), "element"));
}

void Debugger::unwatch(Scanner& line) {
  if (line.at_end()) return watched_.clear();
  for (const Element& element : read_elements(line)) watched_.erase(element);
}

void Debugger::print(Scanner& line) {
  const std::string what = line.peek_word();
  if (what == "queues" || what == "dram") {
    line.word(what);
    return what == "dram" ? print_dram(line) : queues(line);
  }
  for (const Element& element : read_elements(line)) {
    fmt::print("{}", format(element, session_.peek(element.first, element.second), ""));
  }
}

void Debugger::print_dram(Scanner& line) const {
  constexpr uint64_t kRow = 16;
  const size_t at = line.position();
  const auto [first, last] = read_range(line, "the address", UINT32_MAX);
  try {
    for (uint64_t address = first; address <= last && interrupted_ == 0; address += kRow) {
      std::string row;
      for (const std::byte byte :
           session_.memory().read(address, std::min(kRow, last + uint64_t{1} - address))) {
        row += fmt::format(" {:4}", int(std::to_integer<int8_t>(byte)));
      }
      fmt::print("{:#010x}  {}\n", address, row);
    }
  } catch (const Error& error) {
    line.refuse(at, error.what());
  }
}

std::string Debugger::format(Element element, const std::vector<int32_t>& values,
                             std::string_view label) const {
  const auto [buffer, index] = element;
  std::string title = fmt::format("{}[{}]{}", name(buffer), index, label);
  if (buffer == Memory::Uop) {
    return fmt::format("{:12} {}\n", title, disassemble(codec_.decode(uint32_t(values[0]))));
  }
  if (buffer == Memory::Param) {
    return fmt::format("{:12} {}\n", title, describe_record(codec_.config(), index, values));
  }
  std::string text;
  const uint32_t block = codec_.config().block();
  for (size_t i = 0; i < values.size(); i += block) {
    text += fmt::format("{:12} {:4}\n", std::exchange(title, std::string(title.size(), ' ')),
                        fmt::join(std::span(values).subspan(i, block), " "));
  }
  return text;
}

std::vector<Debugger::Element> Debugger::read_elements(Scanner& line) const {
  const auto* found =
      std::ranges::find(kBuffers, line.peek_word(), [](Memory any) { return name(any); });
  if (found == kBuffers.end()) line.refuse_next("uop, wgt, inp, acc or param");
  line.word("a buffer");
  const Memory buffer = *found;
  const auto [first, last] = read_range(line, "the index", codec_.config().depth(buffer) - 1);
  std::vector<Element> elements;
  for (uint32_t index = first; index <= last; ++index) elements.emplace_back(buffer, index);
  return elements;
}

Debugger::Position Debugger::read_position(Scanner& line) const {
  const std::vector<Case::Run>& runs = session_.program().runs;
  auto run = uint32_t(session_.run());
  Scanner ahead = line;
  ahead.expression(no_names);
  if (ahead.accept(":")) {
    run = read_number(line, "the run", 0, int64_t(runs.size()) - 1);
    line.expect(":");
  }
  const uint32_t index =
      read_number(line, "the instruction", 0, int64_t{runs[run].instructions.count} - 1);
  line.expect_end();
  return {run, index};
}

}  // namespace vtakit::cli
