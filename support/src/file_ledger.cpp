#include "vtakit/support/file_ledger.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "destination.hpp"
#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

namespace fs = std::filesystem;

// What all names of a file have in common, hard links included. Pipes and devices get none, since
// writing to one destroys nothing.
using Identity = std::pair<dev_t, ino_t>;

std::optional<Identity> identity_of(const struct stat& about) {
  if (!S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode)) return std::nullopt;
  return Identity{about.st_dev, about.st_ino};
}

std::optional<Identity> identity_of(const fs::path& path) {
  struct stat about = {};
  return stat(path.c_str(), &about) == 0 ? identity_of(about) : std::nullopt;
}

std::optional<Identity> identity_of_standard_output() {
  struct stat about = {};
  return fstat(STDOUT_FILENO, &about) == 0 ? identity_of(about) : std::nullopt;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

struct Entries {
  std::map<Identity, fs::path> inputs;
  std::vector<Destination> announced;  // And not written yet.
  std::optional<Identity> standard_output = identity_of_standard_output();
  std::string late_failure;

  const fs::path* input_at(const fs::path& path) const {
    const std::optional<Identity> identity = identity_of(path);
    const auto found = identity ? inputs.find(*identity) : inputs.end();
    return found == inputs.end() ? nullptr : &found->second;
  }

  void spare_inputs(const Destination& output) const {
    if (const fs::path* input = input_at(output.path)) {
      output.refuse(fmt::format("it is the input {}", input->string()));
    }
    for (fs::path folder = output.path; folder.has_relative_path() && !output.is_stream();) {
      folder = folder.parent_path();
      if (const fs::path* input = input_at(folder)) {
        output.refuse(fmt::format("it lies in the input {}; name a place outside that folder",
                                  input->string()));
      }
    }
  }

  void spare_other_outputs(const Destination& output) const {
    if (output.is_stream()) return;
    const std::optional<Identity> identity = identity_of(output.path);
    if (identity && identity == standard_output) output.refuse("standard output goes there too");
    for (const Destination& other : announced) {
      if (output.path == other.path || (identity && identity == identity_of(other.path))) {
        output.refuse(fmt::format("it is also the output {}", other.name.string()));
      }
      if (is_within(output.path, other.path) || is_within(other.path, output.path)) {
        output.refuse(fmt::format("it overlaps the output {}", other.name.string()));
      }
    }
  }
};

std::mutex entries_mutex;
Entries* entries = nullptr;  // Not an object, since libvta writes after statics are destroyed.

template <class Use>
bool with_entries(Use use) {
  const std::lock_guard lock(entries_mutex);
  if (entries != nullptr) use(*entries);
  return entries != nullptr;
}

}  // namespace

FileLedger::FileLedger() {
  const std::lock_guard lock(entries_mutex);
  if (entries != nullptr) throw Error("there is already a FileLedger");
  entries = new Entries;
}

FileLedger::~FileLedger() {
  const std::lock_guard lock(entries_mutex);
  delete entries;
  entries = nullptr;
}

void note_input(const fs::path& path) {
  with_entries([&](Entries& known) {
    const std::optional<Identity> identity = identity_of(path);
    if (!identity) return;
    known.inputs.emplace(*identity, path);
    if (identity == known.standard_output) {
      throw Error(fmt::format("standard output goes to the input {}", path.string()));
    }
    for (const Destination& output : known.announced) known.spare_inputs(output);
  });
}

void spare_own_file(const fs::path& path) {
  bool is_announced = false;
  with_entries([&](const Entries& known) {
    is_announced = std::ranges::any_of(known.announced, [&](const Destination& output) {
      return identity_of(output.path) == identity_of(path);
    });
  });
  if (is_announced) note_input(path);
}

void ledger::announce(const Destination& output) {
  with_entries([&](Entries& known) {
    known.spare_inputs(output);
    known.spare_other_outputs(output);
    known.announced.push_back(output);
  });
}

void ledger::begin_writing(const Destination& output) {
  with_entries([&](Entries& known) {
    known.spare_inputs(output);
    // From here on the command may read it back, as tune does its predictor.
    std::erase_if(known.announced,
                  [&](const Destination& other) { return other.path == output.path; });
  });
}

void note_late_failure(const std::string& message) noexcept {
  if (!with_entries([&](Entries& known) { known.late_failure = message; })) {
    std::fprintf(stderr, "vtakit: error: %s\n", message.c_str());
  }
}

void require_no_late_failure() {
  with_entries([](const Entries& known) {
    if (!known.late_failure.empty()) throw Error(known.late_failure);
  });
}

}  // namespace vtakit
