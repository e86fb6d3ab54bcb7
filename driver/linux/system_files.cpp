#include "system_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "vtakit/isa/error.hpp"

namespace vtakit::board {
namespace {

static_assert(sizeof(off_t) == 8, "physical addresses from 0x80000000 on need a 64-bit off_t");

[[noreturn]] void fail(std::string_view action, const Path& path) {
  const int cause = errno;
  throw Error(fmt::format("cannot {} {}: {}{}", action, path.string(), std::strerror(cause),
                          cause == EACCES || cause == EPERM ? "; run as root" : ""));
}

}  // namespace

File::File(const Path& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC)) {
  if (descriptor_ < 0) fail("open", path);
}

File::~File() { close(descriptor_); }

size_t page_bytes() { return size_t(sysconf(_SC_PAGESIZE)); }

Mapping::Mapping(const Path& path, int flags, uint64_t offset, size_t bytes)
    : skipped_(size_t(offset % page_bytes())) {
  const File file(path, O_RDWR | flags);
  void* pages = mmap(nullptr, skipped_ + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                     file.descriptor(), off_t(offset - skipped_));
  if (pages == MAP_FAILED) fail(fmt::format("map {:#x} of", offset), path);
  pages_ = {static_cast<std::byte*>(pages), Unmap{skipped_ + bytes}};
}

void Mapping::Unmap::operator()(std::byte* pages) const { munmap(pages, bytes); }

std::string read_attribute(const Path& path) {
  std::string text(page_bytes(), '\0');
  const ssize_t count = read(File(path, O_RDONLY).descriptor(), text.data(), text.size());
  if (count < 0) fail("read", path);
  text.resize(size_t(count));
  return text;
}

std::string read_line(const Path& path) {
  const std::string text = read_attribute(path);
  return text.substr(0, text.find_first_of(std::string_view("\n\0", 2)));
}

uint64_t read_number(const Path& path) {
  const std::string text = read_line(path);
  char* end = nullptr;
  const uint64_t value = std::strtoull(text.c_str(), &end, 0);
  if (text.empty() || *end != '\0') throw Error(path.string() + " does not hold a number");
  return value;
}

void write_attribute(const Path& path, std::string_view text) {
  const File file(path, O_WRONLY | O_TRUNC);
  if (write(file.descriptor(), text.data(), text.size()) != ssize_t(text.size()))
    fail("write", path);
}

bool is_present(const Path& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<Path> entries(const Path& folder, std::string_view prefix) {
  std::vector<Path> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().starts_with(prefix)) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace vtakit::board
