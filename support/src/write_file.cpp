#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ostream>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "destination.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/held_signals.hpp"

namespace vtakit {
namespace {

namespace fs = std::filesystem;
using Write = std::function<void(std::ostream&)>;

// An open descriptor on the way to a destination. Any failure throws Error, with its cause.
class OpenFile final : private std::streambuf {
 public:
  OpenFile(int descriptor, const Destination& destination)
      : descriptor_(descriptor), destination_(destination) {
    if (descriptor < 0) destination.refuse(errno);
    setp(buffer_.data(), buffer_.data() + buffer_.size());
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() override {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  void fill(const Write& write) {
    std::ostream out(this);
    out.exceptions(std::ios::badbit | std::ios::failbit);  // Or it swallows what sync() throws.
    write(out);
    sync();
  }

  // A network file system may report a full disk only now.
  void close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) destination_.refuse(errno);
  }

 private:
  int sync() override {
    HeldSignals::stop_if_signalled();
    for (const char* next = pbase(); next != pptr();) {
      const ssize_t count = ::write(descriptor_, next, size_t(pptr() - next));
      if (count < 0 && errno != EINTR) destination_.refuse(errno);
      if (count > 0) next += count;
    }
    setp(pbase(), epptr());
    return 0;
  }

  int_type overflow(int_type letter) override {
    sync();
    return letter == traits_type::eof() ? 0 : sputc(char(letter));
  }

  int descriptor_;
  const Destination& destination_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
};

// A hidden name for an unfinished output. What has that name is removed with this object, and no
// signal ends the process before that.
class Draft {
 public:
  explicit Draft(const fs::path& beside) : path_(scratch_beside(beside)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  HeldSignals held_;
  fs::path path_;
};

void publish(const fs::path& from, const fs::path& to, const Destination& destination) {
  if (std::rename(from.c_str(), to.c_str()) != 0) destination.refuse(errno);
}

void require_access(const Destination& destination, const fs::path& path) {
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) destination.refuse(errno);
}

Destination writable_file(const fs::path& path) {
  Destination file(path);
  if (fs::is_directory(file.status) || !path.has_filename()) file.refuse(EISDIR);
  if (file.descriptor) return file;
  if (file.exists()) require_access(file, file.path);  // A rename would not ask.
  if (file.is_stream()) return file;
  const fs::path folder = file.path.parent_path();
  if (!fs::is_directory(folder)) file.refuse("there is no folder " + folder.string());
  require_access(file, folder);
  return file;
}

Destination unused_folder(const fs::path& path) {
  Destination folder(path);
  if (folder.exists() && !(fs::is_directory(folder.status) && fs::is_empty(folder.path))) {
    throw Error(fmt::format("{} exists; name a new folder, or remove it", path.string()));
  }
  fs::path nearest = folder.path;
  while (!fs::exists(nearest)) nearest = nearest.parent_path();
  if (!fs::is_directory(nearest)) folder.refuse(nearest.string() + " is not a folder");
  require_access(folder, nearest);
  return folder;
}

void write_into_stream(const Destination& stream, const Write& write) {
  if (stream.descriptor == STDOUT_FILENO) std::fflush(stdout);
  OpenFile file(stream.descriptor ? fcntl(*stream.descriptor, F_DUPFD_CLOEXEC, 0)
                                  : open(stream.path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY),
                stream);
  file.fill(write);
  file.close();
}

// As far as this user may. On a board, commands run under sudo.
void inherit_owner_and_mode(int descriptor, const fs::path& replaced) {
  struct stat old = {};
  if (stat(replaced.c_str(), &old) != 0) return;
  std::ignore = fchown(descriptor, old.st_uid, old.st_gid);
  fchmod(descriptor, old.st_mode);
}

// The new content has no name until it is whole, so that it vanishes however the process ends,
// even by a signal to another thread. Where that cannot be, as on NFS, it starts as the draft.
void replace_file(const Destination& target, const Write& write) {
  constexpr int kFlags = O_WRONLY | O_CLOEXEC;
  const mode_t mode = target.exists() ? mode_t(target.status.permissions()) : 0666;
  const int nameless = fs::exists("/proc/self/fd")
                           ? open(target.path.parent_path().c_str(), kFlags | O_TMPFILE, mode)
                           : -1;
  std::optional<Draft> draft;
  if (nameless < 0) draft.emplace(target.path);
  OpenFile file(draft ? open(draft->path().c_str(), kFlags | O_CREAT | O_EXCL, mode) : nameless,
                target);
  file.fill(write);
  inherit_owner_and_mode(file.descriptor(), target.path);
  if (!draft) {
    draft.emplace(target.path);
    const std::string handle = fmt::format("/proc/self/fd/{}", nameless);
    if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft->path().c_str(), AT_SYMLINK_FOLLOW) != 0) {
      target.refuse(errno);
    }
  }
  file.close();
  publish(draft->path(), target.path, target);
}

}  // namespace

fs::path scratch_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".vtakit-{:08x}{:08x}", random(), random());
}

void require_writable(const fs::path& path) { writable_file(path); }

void announce_file(const fs::path& path) { ledger::announce(writable_file(path)); }

void announce_folder(const fs::path& folder) { ledger::announce(unused_folder(folder)); }

void write_file(const fs::path& path, const Write& write) {
  const Destination file = writable_file(path);
  ledger::begin_writing(file);
  file.is_stream() ? write_into_stream(file, write) : replace_file(file, write);
}

void write_file(const fs::path& path, std::string_view content) {
  write_file(path, [&](std::ostream& out) { out << content; });
}

void write_folder(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  const Destination target = unused_folder(folder);
  ledger::begin_writing(target);

  // A folder that exists is kept, since it may be a mount point, or a shell's current folder.
  const Draft draft(target.exists() ? target.path / "" : target.path);
  std::error_code error;
  fs::create_directories(draft.path(), error);
  if (error) target.refuse(error.value());
  try {
    fill(draft.path());
  } catch (const Error& failure) {  // The draft's name would mean nothing to the user.
    std::string message = failure.what();
    const size_t at = message.find(draft.path().native());
    if (at != std::string::npos) message.replace(at, draft.path().native().size(), folder);
    throw Error(message);
  }
  if (!target.exists()) return publish(draft.path(), target.path, target);
  for (const fs::path& file : fs::directory_iterator(draft.path())) {
    publish(file, target.path / file.filename(), target);
  }
}

}  // namespace vtakit
