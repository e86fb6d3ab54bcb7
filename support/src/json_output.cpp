#include <nlohmann/json.hpp>

#include "vtakit/support/json.hpp"

namespace vtakit {
namespace {

std::string dump(const nlohmann::ordered_json& value, int indent) {
  return value.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace

struct JsonOutput::Tree {
  nlohmann::ordered_json value;

  template <class T>
  static std::shared_ptr<Tree> of(T value) {
    auto tree = std::make_shared<Tree>();
    tree->value = std::move(value);
    return tree;
  }
  // A large array is not copied on its way up, unless someone else still holds it.
  static nlohmann::ordered_json take(JsonOutput& from) {
    if (from.tree_.use_count() > 1) return from.tree_->value;
    return std::move(from.tree_->value);
  }
};

JsonOutput::JsonOutput() : tree_(Tree::of(nullptr)) {}
JsonOutput::JsonOutput(bool value) : tree_(Tree::of(value)) {}
JsonOutput::JsonOutput(int64_t value) : tree_(Tree::of(value)) {}
JsonOutput::JsonOutput(uint64_t value) : tree_(Tree::of(value)) {}
JsonOutput::JsonOutput(double value) : tree_(Tree::of(value)) {}
JsonOutput::JsonOutput(std::string_view text) : tree_(Tree::of(text)) {}

JsonOutput::JsonOutput(JsonObject members) : tree_(Tree::of(nlohmann::ordered_json::object())) {
  for (auto& member : members) tree_->value[member.first] = Tree::take(member.second);
}

JsonOutput::JsonOutput(std::vector<JsonOutput> items)
    : tree_(Tree::of(nlohmann::ordered_json::array())) {
  for (JsonOutput& item : items) tree_->value.push_back(Tree::take(item));
}

// The library's own one-line form has no blanks, and scripts search for `"ok": true`. So this joins
// the lines of its other form. A newline inside a string is escaped, and is never met here.
std::string JsonOutput::line() const {
  std::string text = dump(tree_->value, 0);
  for (size_t at = text.find(",\n"); at != std::string::npos; at = text.find(",\n", at)) {
    text[at + 1] = ' ';
  }
  std::erase(text, '\n');
  return text;
}

std::string JsonOutput::indented() const { return dump(tree_->value, 1) + "\n"; }

std::string json_string(std::string_view text) { return dump(text, -1); }

}  // namespace vtakit
