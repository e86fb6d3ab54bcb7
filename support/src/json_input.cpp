#include "vtakit/support/json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

using Json = nlohmann::json;

const Json& json(const std::shared_ptr<const void>& value) {
  return *static_cast<const Json*>(value.get());
}

std::string quote(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string expected(std::string_view wanted, const Json& found) {
  constexpr size_t kLongestQuote = 40;
  const std::string shown = found.is_structured() ? "" : quote(found);
  const bool brief = !shown.empty() && shown.size() <= kLongestQuote;
  return fmt::format("must be {}, not {}", wanted,
                     brief ? shown : fmt::format("this {}", found.type_name()));
}

// A first pass over the text, for the two refusals that the library's tree builder lacks.
class Screen : public Json::json_sax_t {
 public:
  bool start_object(size_t /*size*/) override {
    if (open_.size() == JsonInput::kMaxDepth) {
      throw Error(fmt::format("JSON nested more than {} levels deep", JsonInput::kMaxDepth));
    }
    open_.emplace_back();
    return true;
  }
  bool end_object() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) override {
    if (open_.back().insert(name).second) return true;
    throw Error(fmt::format("the key {} is given twice", quote(name)));
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.kind.id] cause"
    throw Error(fmt::format("not valid JSON: {}", message.substr(message.find(' ') + 1, 300)));
  }

  bool start_array(size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }

 private:
  std::vector<std::set<std::string>> open_;
};

}  // namespace

JsonInput JsonInput::parse(std::string_view text) {
  constexpr bool kComments = true;
  Screen screen;
  Json::sax_parse(text, &screen, Json::input_format_t::json, true, kComments);
  return {std::make_shared<Json>(Json::parse(text, nullptr, true, kComments)), ""};
}

void JsonInput::refuse(std::string_view problem) const {
  throw Error(fmt::format("{} {}", place_.empty() ? "the top level" : place_, problem));
}

std::optional<JsonInput> JsonInput::find(std::string_view key) const {
  const Json& object = json(value_);
  if (!object.is_object()) refuse(expected("an object", object));
  const auto member = object.find(key);
  if (member == object.end()) return std::nullopt;
  return JsonInput({value_, &*member},
                   fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", key));
}

JsonInput JsonInput::operator[](std::string_view key) const {
  auto member = find(key);
  if (!member) refuse(fmt::format("lacks the key \"{}\"", key));
  return *std::move(member);
}

std::vector<std::string> JsonInput::keys() const {
  const Json& object = json(value_);
  if (!object.is_object()) refuse(expected("an object", object));
  std::vector<std::string> names;
  for (auto member = object.begin(); member != object.end(); ++member) {
    names.push_back(member.key());
  }
  return names;
}

void JsonInput::allow_keys(const std::vector<std::string_view>& known) const {
  for (const std::string& key : keys()) {
    if (std::ranges::find(known, key) == known.end()) {
      refuse(fmt::format("has the unknown key {}; the keys are {}", quote(key),
                         fmt::join(known, ", ")));
    }
  }
}

bool JsonInput::is_array() const { return json(value_).is_array(); }

std::vector<JsonInput> JsonInput::items() const {
  if (!is_array()) refuse(expected("an array", json(value_)));
  std::vector<JsonInput> all;
  for (const Json& item : json(value_)) {
    all.push_back({{value_, &item}, fmt::format("{}[{}]", place_, all.size())});
  }
  return all;
}

int64_t JsonInput::integer(int64_t lowest, int64_t highest) const {
  const Json& value = json(value_);
  // Some writers spell 4 as 4.0. A long double holds every 64-bit integer that matters here.
  const long double number = value.is_number() ? value.get<long double>() : NAN;
  if (number != std::floor(number) || number < lowest || number > highest) {
    refuse(expected(fmt::format("a whole number from {} to {}", lowest, highest), value));
  }
  return value.get<int64_t>();
}

double JsonInput::number() const {
  if (!json(value_).is_number()) refuse(expected("a number", json(value_)));
  return json(value_).get<double>();
}

bool JsonInput::boolean() const {
  if (!json(value_).is_boolean()) refuse(expected("true or false", json(value_)));
  return json(value_).get<bool>();
}

std::string JsonInput::text() const {
  if (!json(value_).is_string()) refuse(expected("a string", json(value_)));
  return json(value_).get<std::string>();
}

}  // namespace vtakit
