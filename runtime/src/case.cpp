#include "vtakit/runtime/case.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>

#include "spans.hpp"

namespace vtakit {

Blob::Blob(uint32_t address, std::vector<std::byte> bytes, std::string name)
    : address_(address),
      size_(bytes.size()),
      name_(std::move(name)),
      bytes_(std::make_shared<const std::vector<std::byte>>(std::move(bytes))) {
  check_fit();
}

Blob Blob::from_file(uint32_t address, const std::filesystem::path& file) {
  Blob blob;
  std::error_code error;
  blob.address_ = address;
  blob.size_ = std::filesystem::file_size(file, error);
  if (error) throw Error(fmt::format("cannot read {}: {}", file.string(), error.message()));
  blob.name_ = file.filename().string();
  blob.file_ = std::filesystem::absolute(file);
  blob.check_fit();
  return blob;
}

Blob Blob::zeros(uint32_t address, uint64_t size, std::string name) {
  Blob blob;
  blob.address_ = address;
  blob.size_ = size;
  blob.name_ = std::move(name);
  blob.check_fit();
  return blob;
}

void Blob::check_fit() const {
  if (end() <= uint64_t{1} << 32) return;
  throw Error(fmt::format("the {} bytes of {} at {:#x} pass the end of the 4 GiB address space",
                          size_, name_.empty() ? "data" : name_, address_));
}

Blob Blob::moved_to(uint32_t address) const {
  Blob moved = *this;
  moved.address_ = address;
  moved.check_fit();
  return moved;
}

void Blob::for_each_piece(
    const std::function<void(uint64_t, std::span<const std::byte>)>& visit) const {
  constexpr uint64_t kPieceBytes = 1 << 16;
  std::ifstream file;
  if (!file_.empty()) file.open(file_, std::ios::binary);
  std::vector<std::byte> buffer(bytes_ ? 0 : size_t(std::min(kPieceBytes, size_)));
  for (uint64_t offset = 0; offset < size_; offset += kPieceBytes) {
    const auto count = size_t(std::min(kPieceBytes, size_ - offset));
    if (!file_.empty() &&
        !file.read(reinterpret_cast<char*>(buffer.data()), std::streamsize(count))) {
      throw Error(fmt::format("cannot read the {} bytes of {}", size_, file_.string()));
    }
    visit(offset, {bytes_ ? bytes_->data() + offset : buffer.data(), count});
  }
}

std::vector<std::byte> Blob::bytes() const {
  std::vector<std::byte> all;
  all.reserve(size_t(size_));
  for_each_piece([&](uint64_t, std::span<const std::byte> piece) {
    all.insert(all.end(), piece.begin(), piece.end());
  });
  return all;
}

namespace {

uint64_t end_of(const Launch& launch) {
  return launch.address + uint64_t{launch.count} * sizeof(RawInstruction);
}

void require_written(const Spans& written, const Launch& launch, size_t run) {
  const uint64_t reach = written.reach(launch.address);
  if (reach >= end_of(launch)) return;
  throw Error(
      fmt::format("run {} launches {} instructions at {:#x}, but only {} were written there", run,
                  launch.count, launch.address, (reach - launch.address) / sizeof(RawInstruction)));
}

}  // namespace

std::vector<RawInstruction> Case::instructions(size_t run) const {
  const Launch& launch = runs.at(run).instructions;
  // The latest writes usually hold them all, so look back no further than needed.
  std::vector<const Blob*> sources;
  Spans written;
  for (size_t i = run + 1; i-- > 0 && written.reach(launch.address) < end_of(launch);) {
    for (auto blob = runs[i].write.rbegin(); blob != runs[i].write.rend(); ++blob) {
      if (blob->address() >= end_of(launch) || blob->end() <= launch.address) continue;
      sources.push_back(&*blob);
      written.add(blob->address(), blob->end());
    }
  }
  require_written(written, launch, run);

  std::vector<RawInstruction> result(launch.count);
  auto* to = reinterpret_cast<std::byte*>(result.data());
  for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
    (*source)->for_each_piece([&](uint64_t offset, std::span<const std::byte> piece) {
      const uint64_t at = (*source)->address() + offset;
      const uint64_t begin = std::max<uint64_t>(at, launch.address);
      const uint64_t end = std::min(at + piece.size(), end_of(launch));
      if (begin < end)
        std::memcpy(to + (begin - launch.address), &piece[size_t(begin - at)], size_t(end - begin));
    });
  }
  return result;
}

void Case::validate() const {
  config.validate();
  if (runs.empty()) throw Error("the case has no runs");
  Spans written;
  Spans allocated;
  for (size_t i = 0; i < runs.size(); ++i) {
    for (const Blob& blob : runs[i].write) {
      written.add(blob.address(), blob.end());
      allocated.add_pages(blob.address(), blob.end());
    }
    require_written(written, runs[i].instructions, i);
    for (const Blob& blob : runs[i].expect) {
      if (allocated.reach(blob.address()) >= blob.end()) continue;
      throw Error(fmt::format("run {} expects {} at {:#x}, but no write allocates all those pages",
                              i, blob.name(), blob.address()));
    }
  }
}

}  // namespace vtakit
