#include "supervise.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cli/arguments.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "vtakit/support/file_ledger.hpp"

namespace vtakit::cli {
namespace {

void prepare_process() {
  // A closed pipe or a file-size limit then fails the write, which can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Or the first file to be opened would get what is printed to a stream that is closed.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

// Through stdio, since fmt throws where a write fails.
int refuse(const std::string& message, bool json) {
  if (json) print_json({{"ok", false}, {"error", message}});
  std::fflush(stdout);
  std::fprintf(stderr, "error: %s\n", message.c_str());
  return kBadUsage;
}

int run_reporting_faults(bool json, const std::function<int()>& command) {
  try {
    const ProgressPrinter progress;
    return command();
  } catch (const Fault& fault) {
    if (json) {
      print_json({{"ok", false}, {"diagnostics", to_json(fault.diagnostics())}});
    }
    print_diagnostics(fault.diagnostics());
    return kProgramIsWrong;
  }
}

}  // namespace

int supervise(bool json, const std::function<int()>& command) {
  prepare_process();
  const FileLedger ledger;
  int status = kBadUsage;
  try {
    status = run_reporting_faults(json, command);
    require_no_late_failure();
  } catch (const std::bad_alloc&) {
    status = refuse("out of memory", json);
  } catch (const std::exception& error) {
    // If standard output has failed, this is fmt saying so, in vaguer words than those below.
    if (std::ferror(stdout) == 0) status = refuse(error.what(), json);
  }

  std::fputs(take_printed_json().c_str(), stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    return refuse("cannot write to standard output", false);
  }
  return std::ferror(stderr) == 0 ? status : kBadUsage;
}

}  // namespace vtakit::cli
