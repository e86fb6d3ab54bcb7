#include "vtakit/runtime/case.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>

#include "vtakit/cases/spans.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/file_ledger.hpp"

namespace vtakit {

Blob::Blob(uint32_t address, std::vector<std::byte> bytes, std::string name)
    : address_(address),
      size_(bytes.size()),
      name_(std::move(name)),
      bytes_(std::make_shared<const std::vector<std::byte>>(std::move(bytes))) {
  check_fit();
}

Blob Blob::from_file(uint32_t address, const std::filesystem::path& file) {
  std::error_code not_regular;
  const uint64_t size = std::filesystem::file_size(file, not_regular);
  // A pipe can be read only once.
  if (not_regular) return of(address, read_file(file, kMostCaseBytes), file.filename().string());
  note_input(file);
  Blob blob;
  blob.address_ = address;
  blob.size_ = size;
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

void require_written(const Spans& written, const Launch& launch, size_t run) {
  const uint64_t reach = written.reach(launch.address);
  if (reach >= launch.end()) return;
  throw Error(
      fmt::format("run {} launches {} instructions at {:#x}, but only {} were written there", run,
                  launch.count, launch.address, (reach - launch.address) / sizeof(RawInstruction)));
}

// The writes, up to those of `run`, that decide what lies from `begin` to `end`: the latest first.
struct Writes {
  std::vector<const Blob*> blobs;
  Spans covered;

  Writes(const std::vector<Case::Run>& runs, size_t run, uint64_t begin, uint64_t end) {
    // The latest usually hold it all, so look back no further than needed.
    for (size_t i = run + 1; i-- > 0 && covered.reach(begin) < end;) {
      for (auto blob = runs[i].write.rbegin(); blob != runs[i].write.rend(); ++blob) {
        if (blob->address() >= end || blob->end() <= begin) continue;
        blobs.push_back(&*blob);
        covered.add(blob->address(), blob->end());
      }
    }
  }
};

}  // namespace

void Case::read_written(size_t run, uint32_t address, std::span<std::byte> bytes) const {
  const uint64_t limit = uint64_t{address} + bytes.size();
  const Writes writes(runs, run, address, limit);
  for (auto source = writes.blobs.rbegin(); source != writes.blobs.rend(); ++source) {
    (*source)->for_each_piece([&](uint64_t offset, std::span<const std::byte> piece) {
      const uint64_t at = (*source)->address() + offset;
      const uint64_t begin = std::max<uint64_t>(at, address);
      const uint64_t end = std::min(at + piece.size(), limit);
      if (begin >= end) return;
      std::memcpy(&bytes[size_t(begin - address)], &piece[size_t(begin - at)], size_t(end - begin));
    });
  }
}

std::vector<RawInstruction> Case::instructions(size_t run) const {
  const Launch& launch = runs.at(run).instructions;
  require_written(Writes(runs, run, launch.address, launch.end()).covered, launch, run);
  std::vector<RawInstruction> result(launch.count);
  read_written(run, launch.address, std::as_writable_bytes(std::span(result)));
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

void require_within_limits(const Case& program) {
  constexpr uint64_t kMostTraffic = 16 * kMostCaseBytes;
  Spans pages;
  uint64_t traffic = 0;
  for (const Case::Run& run : program.runs) {
    for (const Blob& blob : run.write) {
      pages.add_pages(blob.address(), blob.end());
      traffic += blob.size();
    }
    for (const Blob& blob : run.expect) traffic += blob.size();
    traffic += uint64_t{run.instructions.count} * sizeof(RawInstruction);
  }
  uint64_t memory = 0;
  for (const auto& [end, begin] : pages.by_end()) memory += end - begin;
  if (memory > kMostCaseBytes) {
    throw Error(fmt::format("the program takes {} bytes of DRAM; the limit is {} GiB", memory,
                            kMostCaseBytes >> 30));
  }
  if (traffic > kMostTraffic) {
    throw Error(fmt::format("the runs write, launch and expect {} bytes; the limit is {} GiB",
                            traffic, kMostTraffic >> 30));
  }
}

}  // namespace vtakit
