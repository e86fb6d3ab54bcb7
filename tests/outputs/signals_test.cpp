// A signal ends the process as it always would, and leaves no unfinished output.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "shell.hpp"

namespace vtakit::test {
namespace {

// The signal that ends a process which does `work`, or 0.
int ending_of(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
    work();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

// Starts the command, and sends it the signal once `condition` holds.
Outcome interrupt(const Shell& shell, const std::string& command, const std::string& condition,
                  int signal) {
  return shell.run(fmt::format(R"(shopt -s nullglob; env --default-signal {} &
                                  until {} || ! kill -0 $!; do :; done; kill -{} $!; wait $!)",
                               command, condition, signal));
}

}  // namespace

TEST_CASE("a signal in the middle of a file leaves the old one, whatever threads there are") {
  const Shell shell;
  const auto before = shell.contents();
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGKILL}) {
    CHECK(ending_of([&] {
            std::thread(pause).detach();
            write_file(shell / "a.txt", [&](std::ostream& out) {
              out << "a part" << std::flush;
              kill(getpid(), signal);
              out << "the rest";
              sleep(10);
            });
          }) == signal);
    CHECK(shell.contents() == before);
  }
}

TEST_CASE("a signal in the middle of a folder leaves none of it") {
  const Shell shell;
  const auto before = shell.contents();
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    for (const char* folder : {"new", "tmp"}) {
      CHECK(ending_of([&] {
              write_folder(shell / folder, [&](const fs::path& draft) {
                write_file(draft / "first", "1");
                kill(getpid(), signal);
                write_file(draft / "second", "2");
              });
            }) == signal);
      CHECK(shell.contents() == before);
    }
  }
}

TEST_CASE("a program's own handler is left alone") {
  const Shell shell;
  CHECK(ending_of([&] {
          static volatile std::sig_atomic_t calls = 0;
          std::signal(SIGINT, [](int) { calls = 1; });
          write_folder(shell / "new", [&](const fs::path& draft) {
            std::raise(SIGINT);
            write_file(draft / "calls", std::to_string(calls));
          });
        }) == 0);
  CHECK(shell.succeed("cat new/calls") == "1");
}

TEST_CASE("Ctrl-C in a command leaves nothing") {
  const Shell shell;
  shell.succeed("cat p.vta - > big.vta <<< '.data big int8 count=500000000'");
  const auto before = shell.contents();
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string has_draft = "[[ $(echo .vtakit-*) ]]";
    CHECK(interrupt(shell, "vtakit asm big.vta -o new", has_draft, signal).status == 128 + signal);
    CHECK(shell.contents() == before);
#ifdef VTAKIT_HAS_RTL
    const std::string records = "ls -l /proc/$!/fd | grep -q wave.fst";
    CHECK(interrupt(shell, "gemm --backend rtl --wave a.txt", records, signal).status ==
          128 + signal);
    CHECK(shell.contents() == before);
#endif
  }
}

TEST_CASE("Ctrl-C in the fuzzer's threads leaves only whole cases") {
  const Shell shell;
  const Outcome outcome =
      interrupt(shell, "vtakit fuzz --no-rtl --seconds 100 --jobs 4 --keep --save kept",
                "[[ -e kept/fuzz-base-9 && $(echo kept/.vtakit-*) ]]", SIGINT);
  CHECK(outcome.status == 128 + SIGINT);
  shell.succeed(
      "for case in $(ls -A kept); do [[ $case == fuzz-* ]]; test -s kept/$case/case.json; done");
}

}  // namespace vtakit::test
