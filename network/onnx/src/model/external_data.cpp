#include "model/external_data.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>

#include "vtakit/support/file_ledger.hpp"

namespace vtakit::onnx {
namespace {

namespace fs = std::filesystem;

int64_t byte_count(const std::map<std::string, std::string>& entries, const std::string& key,
                   int64_t otherwise) {
  const auto found = entries.find(key);
  if (found == entries.end()) return otherwise;
  const std::string& text = found->second;
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0) {
    refuse("the {} of its external data is '{}'", key, text);
  }
  return count;
}

}  // namespace

fs::path ExternalData::find(const std::string& location) const {
  const auto refuse_location = [&](std::string_view why) {
    refuse("its external data '{}' {}", location, why);
  };
  constexpr std::string_view kOutside = "is outside the model's folder";
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || std::ranges::count(relative, fs::path("..")) != 0) {
    refuse_location(kOutside);
  }
  std::error_code error;
  const fs::path root = fs::canonical(folder_.empty() ? "." : folder_, error);
  fs::path file = error ? root : fs::canonical(root / relative, error);
  if (error) refuse_location("cannot be read: " + error.message());
  if (std::ranges::mismatch(root, file).in1 != root.end()) refuse_location(kOutside);
  if (!fs::is_regular_file(file, error)) refuse_location("is not a regular file");
  if (fs::hard_link_count(file, error) != 1) {
    refuse_location("has other hard links, which may be outside the model's folder; copy it");
  }
  return file;
}

std::string ExternalData::read(const std::map<std::string, std::string>& entries, int64_t size) {
  const auto location = entries.find("location");
  if (location == entries.end()) refuse("its external data has no location");
  const fs::path path = find(location->second);
  const int64_t offset = byte_count(entries, "offset", 0);
  if (const int64_t length = byte_count(entries, "length", size); length != size) {
    refuse("its external data has {} bytes, but its shape takes {}", length, size);
  }

  note_input(path);
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (file && offset > int64_t(file.tellg()) - size) {
    refuse("its external data runs past the end of '{}'", location->second);
  }
  bytes_.spend(double(size));
  std::string bytes(size_t(size), 0);
  if (!file.seekg(offset).read(bytes.data(), size)) {
    refuse("its external data '{}' cannot be read", location->second);
  }
  return bytes;
}

}  // namespace vtakit::onnx
