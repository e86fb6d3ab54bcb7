#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "cli/device_flags.hpp"
#include "command.hpp"
#include "debugger.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::cli {
namespace {

constexpr std::string_view kPrompt = "(vta) ";
volatile std::sig_atomic_t interrupted = 0;

// For one Ctrl-C only, so that a second ends an instruction that would run for hours.
void catch_interrupt() {
  interrupted = 0;
  struct sigaction action = {};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = int(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

void follow_script(Debugger& debugger, const std::string& file) {
  constexpr uint64_t kLargestScript = 16 << 20;
  const std::string text = read_file(file, kLargestScript);
  catch_interrupt();
  try {
    Scanner::for_each_line(text, [&](Scanner& line) {
      if (debugger.has_quit() || interrupted != 0) return;
      fmt::print("{}{}\n", kPrompt, line.line().substr(line.position()));
      debugger.execute(line);
    });
  } catch (const Error& error) {
    std::fflush(stdout);
    throw Error(fmt::format("{}:{}", file, error.what()));
  }
}

void converse(Debugger& debugger) {
  fmt::print("Enter steps; help lists the commands.\n");
  for (std::string typed; !debugger.has_quit();) {
    catch_interrupt();
    std::cout << kPrompt << std::flush;
    if (!std::getline(std::cin, typed)) {
      std::cout << '\n';
      if (interrupted == 0) return;
      std::cin.clear();
      std::clearerr(stdin);
      continue;
    }
    try {
      Scanner line(typed.empty() ? "step" : std::string_view(typed), 1);
      if (!line.at_end()) debugger.execute(line);
    } catch (const Error& error) {
      // The line is just above, so its number and its copy are of no use.
      const std::string_view message = error.what();
      const size_t begin = message.find(' ') + 1;
      fmt::print("error: {}\n", message.substr(begin, message.find('\n') - begin));
    }
  }
}

class Debug {
 public:
  void declare(Arguments& arguments) {
    arguments.text("-x,--commands", "FILE", script_, "Follow these commands, then leave");
    arguments.flag("-i,--interactive", stays_, "After those commands, ask for more");
    source_.declare(arguments);
    device_flags(arguments, options_, {OptionGroup::Design, OptionGroup::Checks});
  }

  int run() {
    DebugSession session(source_.load(options_), options_);
    Debugger debugger(session, source_, interrupted);
    if (script_.empty() && !stays_ && isatty(STDIN_FILENO) == 0) script_ = "/dev/stdin";
    if (!script_.empty()) follow_script(debugger, script_);
    if (script_.empty() || stays_) converse(debugger);
    return session.result().ok() ? kSuccess : kProgramIsWrong;
  }

 private:
  ProgramSource source_;
  DeviceOptions options_;
  std::string script_;
  bool stays_ = false;
};

const Register kDebug("debug", "Step through a program on the model", bind<Debug>);

}  // namespace
}  // namespace vtakit::cli
