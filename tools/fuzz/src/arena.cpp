#include "arena.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vtakit::fuzz {

Arena::Arena(const Config& config, Random& random) : config_(config), random_(random) {
  // Many low zeros make an address that crosses the spot carry through many bits.
  const uint32_t alignment = std::max(config.largest_element_bytes(), 1U << random.between(12, 25));
  hot_spot_ = random.edgy(4 * kRegionBytes, -alignment) & -alignment;
}

uint32_t Arena::place_launch() {
  constexpr uint32_t kSize = sizeof(RawInstruction);
  return constants_address() - kRegionBytes + kSize * random_.edgy(0, kPageBytes / kSize - 1);
}

Bases Arena::choose_bases() {
  if (random_.one_in(3)) return {};
  const auto base = [&](Memory memory) {
    return random_.edgy(0, constants_address()) & -config_.element_bytes(memory);
  };
  Bases bases{base(Memory::Uop), base(Memory::Wgt), base(Memory::Inp), base(Memory::Acc),
              base(Memory::Out)};
  bases.acc &= -config_.element_bytes(Memory::Param);  // Those count from it too.
  return bases;
}

uint32_t Arena::add_constants(std::span<const uint32_t> words) {
  const uint32_t alignment = std::max(config_.lanes(), config_.element_bytes(Memory::Param));
  while (constants_.size() * sizeof(uint32_t) % alignment != 0) constants_.push_back(0);
  const auto offset = uint32_t(constants_.size() * sizeof(uint32_t));
  constants_.insert(constants_.end(), words.begin(), words.end());
  return constants_address() + offset;
}

Blob Arena::constants() const { return Blob::of(constants_address(), constants_, "constants.bin"); }

void Arena::touch(const DramRows& rows) {
  for (uint64_t y = 0; y < rows.count; ++y) {
    const uint64_t begin = rows.address + y * rows.stride;
    for (uint64_t page = begin - begin % kPageBytes; page < begin + rows.row_bytes;
         page += kPageBytes) {
      if (pages_.insert(uint32_t(page)).second) new_pages_.push_back(uint32_t(page));
    }
  }
}

std::vector<Blob> Arena::take_pages() {
  if (new_pages_.empty() && !pages_.empty() && random_.one_in(2)) {
    new_pages_.push_back(*std::next(pages_.begin(), random_.below(pages_.size())));
  }
  std::vector<Blob> blobs;
  for (const uint32_t page : std::exchange(new_pages_, {})) blobs.push_back(random_page(page));
  return blobs;
}

// Uniform bits would almost never make a useful shift, or the largest sum of products.
Blob Arena::random_page(uint32_t address) {
  constexpr size_t kStretch = 64;
  std::array<uint32_t, kPageBytes / sizeof(uint32_t)> words{};
  for (size_t first = 0; first < words.size(); first += kStretch) {
    const uint32_t flavour = random_.below(12);
    for (uint32_t& word : std::span(words).subspan(first, kStretch)) {
      switch (flavour) {
        case 0: word = 0x8080'8080; break;
        case 1: word = random_.one_of({0x8080'8080U, 0x7F7F'7F7FU, 0x807F'80FFU}); break;
        case 2: word = random_.one_of({0x8000'0000U, 0x7FFF'FFFFU, 0xFFFF'FFFFU, 0U}); break;
        case 3:
        case 4: word = random_.below(81) - 40; break;
        default: word = uint32_t(random_.bits());
      }
    }
  }
  return Blob::of(address, words, fmt::format("page-{:08x}.bin", address));
}

}  // namespace vtakit::fuzz
