#pragma once

#include <csignal>
#include <map>

#include "debug_session.hpp"
#include "program_source.hpp"
#include "vtakit/support/scanner.hpp"

namespace vtakit::cli {

/// The commands of `vtakit debug`. They print to standard output.
class Debugger {
 public:
  /// A running program stops once `interrupted` is set.
  Debugger(DebugSession& session, const ProgramSource& source,
           const volatile std::sig_atomic_t& interrupted)
      : session_(session),
        source_(source),
        interrupted_(interrupted),
        codec_(session.program().config) {}

  /// Throws Error, having done nothing, if the line is no command.
  void execute(Scanner& line);
  bool has_quit() const { return has_quit_; }

 private:
  using Element = std::pair<Memory, uint32_t>;
  using Position = std::pair<uint32_t, uint32_t>;  // Run and instruction.
  struct Command;
  static std::span<const Command> commands();

  void step(Scanner& line);
  void resume(Scanner& line);
  void until(Scanner& line);
  void watch(Scanner& line);
  void unwatch(Scanner& line);
  void print(Scanner& line);
  void queues(Scanner& line);
  void list(Scanner& line);
  void help(Scanner& line);
  void quit(Scanner& line);

  void run_while(const std::function<bool()>& goes_on, bool shows_each);
  void show_changes();
  void show_end() const;
  void show(Position position, const RawInstruction& bits, char mark) const;
  std::string format(Element element, const std::vector<int32_t>& values,
                     std::string_view label) const;
  void print_dram(Scanner& line) const;
  std::vector<Element> read_elements(Scanner& line) const;
  Position read_position(Scanner& line) const;

  DebugSession& session_;
  const ProgramSource& source_;
  const volatile std::sig_atomic_t& interrupted_;
  Codec codec_;
  std::map<Element, std::vector<int32_t>> watched_;  // With the values last seen.
  std::map<uint32_t, std::vector<bool>> has_run_;    // By run.
  std::optional<sim::Placed> last_;
  bool has_quit_ = false;
};

}  // namespace vtakit::cli
