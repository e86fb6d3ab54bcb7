#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace vtakit {

/// A value inside a JSON document that a user supplied. Whatever is missing, of the wrong type or
/// out of range throws an Error that names its place, such as "runs[0].write[2].address".
class JsonInput {
 public:
  static constexpr int kMaxDepth = 32;

  /// Accepts comments and a byte-order mark; refuses a key that is given twice.
  static JsonInput parse(std::string_view text);

  JsonInput operator[](std::string_view key) const;
  std::optional<JsonInput> find(std::string_view key) const;
  std::vector<std::string> keys() const;
  /// Refuses every other key: a misspelt one would otherwise leave its default in force.
  void allow_keys(const std::vector<std::string_view>& known) const;

  bool is_array() const;
  std::vector<JsonInput> items() const;
  int64_t integer(int64_t lowest, int64_t highest) const;
  double number() const;
  bool boolean() const;
  std::string text() const;

  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  JsonInput(std::shared_ptr<const void> value, std::string place)
      : value_(std::move(value)), place_(std::move(place)) {}

  std::shared_ptr<const void> value_;  // Opaque, to keep the parser out of every user's build.
  std::string place_;
};

class JsonOutput;
/// Members, in the order in which they are written: {{"ok", true}, {"cycles", 12}}.
using JsonObject = std::vector<std::pair<std::string, JsonOutput>>;

/// A value to write as JSON. nlohmann/json holds it, behind a pointer, since that header takes
/// seconds to compile.
class JsonOutput {
 public:
  JsonOutput();  ///< null
  JsonOutput(bool value);
  JsonOutput(int64_t value);
  JsonOutput(uint64_t value);
  JsonOutput(double value);  ///< null unless it is finite.
  JsonOutput(std::string_view text);
  JsonOutput(JsonObject members);
  JsonOutput(std::vector<JsonOutput> items);

  JsonOutput(const char* text) : JsonOutput(std::string_view(text)) {}
  JsonOutput(const std::string& text) : JsonOutput(std::string_view(text)) {}
  template <std::integral T>
  JsonOutput(T value)
      : JsonOutput(std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{value}) {}
  /// An array of anything above, or of such arrays.
  template <std::ranges::range Items>
  JsonOutput(const Items& items)
      : JsonOutput(std::vector<JsonOutput>(items.begin(), items.end())) {}

  /// On one line, with a blank after each colon and comma.
  std::string line() const;
  /// On a line for each value, and with a newline at the end.
  std::string indented() const;

 private:
  struct Tree;
  std::shared_ptr<Tree> tree_;
};

/// `text` as a JSON string, quotes included. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

}  // namespace vtakit
