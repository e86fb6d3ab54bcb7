#include "bit_file.hpp"

#include <algorithm>
#include <charconv>

#include "vtakit/isa/error.hpp"

namespace vtakit::board {

uint32_t big_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | uint8_t(byte);
  return value;
}

// A preamble, then fields of a tag, a length and that many bytes. The last is the configuration.
BitFile BitFile::parse(std::string_view bytes) {
  const auto take = [&](size_t count) {
    if (count > bytes.size()) throw Error("this is not a whole .bit file");
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  take(big_endian(take(2)) + 2);
  BitFile file;
  for (char tag = take(1)[0]; tag != 'e'; tag = take(1)[0]) {
    if (tag < 'a' || tag > 'd') throw Error("this is not a .bit file");
    const std::string_view field = take(big_endian(take(2)));
    const std::string_view text = field.substr(0, field.find('\0'));
    if (tag == 'a' && text.find("PARTIAL=TRUE") != std::string_view::npos) {
      throw Error("this is a partial bitstream");
    }
    if (tag == 'a') file.design = text.substr(0, text.find(';'));
    if (tag == 'b') file.part = text;
    if (tag == 'c') file.date = text;
  }
  std::string& words = file.words = take(big_endian(take(4)));
  if (words.size() % 4 != 0 || words.find("\xAA\x99\x55\x66") % 4 != 0) {
    throw Error("the configuration data is damaged: it lacks whole words or the sync word");
  }
  for (auto word = words.begin(); word != words.end(); word += 4) std::reverse(word, word + 4);
  return file;
}

// Such a design has a name like vtakit_100mhz_wrapper.
std::optional<uint32_t> BitFile::vtakit_clock_mhz() const {
  constexpr std::string_view kPrefix = "vtakit_";
  if (!design.starts_with(kPrefix)) return std::nullopt;
  uint32_t mhz = 0;
  const char* rest =
      std::from_chars(design.data() + kPrefix.size(), design.data() + design.size(), mhz).ptr;
  if (mhz == 0 || std::string_view(rest) != "mhz_wrapper") return std::nullopt;
  return mhz;
}

}  // namespace vtakit::board
