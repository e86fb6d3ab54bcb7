#include "container.hpp"

#include <fmt/core.h>

#include <cstring>

#include "vtakit/isa/error.hpp"
#include "vtakit/network/file.hpp"

namespace vtakit::network {
namespace {

constexpr std::string_view kMagic = "VTAKITNN";
constexpr uint64_t kVersion = 1;

// After the magic, little-endian.
struct Header {
  uint64_t version;
  uint64_t description_bytes;
  uint64_t checksum;
};

// FNV-1a. Without it, a damaged weight would give wrong results and no error.
uint64_t checksum_of(const Sections& sections) {
  uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const std::string_view section : {sections.description, sections.bytes}) {
    for (const char byte : section) hash = (hash ^ uint8_t(byte)) * 0x100'0000'01B3;
  }
  return hash;
}

}  // namespace

bool is_network_file(std::string_view content) { return content.starts_with(kMagic); }

std::string join_sections(const Sections& sections) {
  const Header header{kVersion, sections.description.size(), checksum_of(sections)};
  std::string content(kMagic);
  content.append(reinterpret_cast<const char*>(&header), sizeof header);
  content.append(sections.description).append(sections.bytes);
  return content;
}

Sections split_sections(std::string_view content) {
  if (!is_network_file(content)) throw Error("this is not a network from `vtakit compile`");
  content.remove_prefix(kMagic.size());
  Header header{};
  if (content.size() < sizeof header) throw Error("the network is cut short");
  std::memcpy(&header, content.data(), sizeof header);
  content.remove_prefix(sizeof header);
  if (header.version != kVersion) {
    throw Error(
        fmt::format("the network has format version {}, and this vtakit reads {}; compile it again "
                    "with this one",
                    header.version, kVersion));
  }
  if (header.description_bytes > content.size()) throw Error("the network is cut short");
  const auto length = size_t(header.description_bytes);
  const Sections sections{content.substr(0, length), content.substr(length)};
  if (checksum_of(sections) != header.checksum) {
    throw Error("the network is damaged or cut short: its checksum is wrong");
  }
  return sections;
}

}  // namespace vtakit::network
