#include "support/support.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "vtakit/isa/files.hpp"

namespace vtakit::test {

namespace fs = std::filesystem;

namespace {

fs::path recordings_folder() {
  const char* folder = std::getenv("VTAKIT_CASES");
  return folder == nullptr ? "" : folder;
}

}  // namespace

fs::path case_path(const std::string& name) {
  if (fs::path own = source_folder() / "tests/cases" / name; fs::exists(own)) return own;
  if (recordings_folder().empty()) throw Error(name + " needs TVM's recordings: set VTAKIT_CASES");
  return recordings_folder() / name;
}

std::vector<fs::path> cases_in(const std::string& group) {
  std::vector<fs::path> found;
  for (const auto& entry : fs::directory_iterator(case_path(group))) {
    if (fs::exists(entry.path() / "case.json")) found.push_back(entry.path());
  }
  if (found.empty()) throw Error("there is no case in " + group);
  std::ranges::sort(found);
  return found;
}

std::vector<fs::path> good_cases() {
  std::vector<fs::path> all = cases_in("corners");
  if (recordings_folder().empty()) return all;
  for (const char* group : {"compiler", "base-registers", "networks"}) {
    std::ranges::copy(cases_in(group), std::back_inserter(all));
  }
  return all;
}

fs::path source_folder() { return VTAKIT_SOURCE_DIR; }

Scratch::Scratch() : path_(scratch_beside(fs::temp_directory_path() / "")) {
  fs::create_directory(path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Outcome run_program(const std::vector<std::string>& command) {
  constexpr unsigned kTimeoutSeconds = 300;
  const Scratch scratch;
  std::vector<std::string> words = command;
  words[0] = (fs::path(VTAKIT_BIN_DIR) / words[0]).string();
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  const pid_t child = fork();
  if (child == 0) {
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(creat((scratch / "out").c_str(), 0600), STDOUT_FILENO);
    dup2(creat((scratch / "err").c_str(), 0600), STDERR_FILENO);
    alarm(kTimeoutSeconds);
    execv(argv[0], argv.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(scratch / "out", UINT32_MAX), read_file(scratch / "err", UINT32_MAX),
          usage.ru_maxrss};
}

}  // namespace vtakit::test
