#include "vtakit/support/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; }
constexpr bool is_letter(char c) { return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_'; }
constexpr bool continues_character(char c) { return (uint8_t(c) & 0xC0) == 0x80; }

// The bytes of the blank that `text` starts with, or 0. Web pages are full of no-break spaces.
size_t blank_size(std::string_view text) {
  if (text.starts_with(' ') || text.starts_with('\t')) return 1;
  return text.starts_with("\xC2\xA0") ? 2 : 0;
}

// One column for each character, and nothing that a terminal would act on.
std::string as_ascii(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    if (!continues_character(c)) shown += c == '\t' ? ' ' : c >= ' ' && c <= '~' ? c : '?';
  }
  return shown;
}

using Result = std::optional<int64_t>;

Result multiply(int64_t a, int64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? Result() : Result(a);
}
Result add(int64_t a, int64_t b) { return __builtin_add_overflow(a, b, &a) ? Result() : Result(a); }
Result subtract(int64_t a, int64_t b) {
  return __builtin_sub_overflow(a, b, &a) ? Result() : Result(a);
}
bool can_divide(int64_t a, int64_t b) { return b != 0 && (a != INT64_MIN || b != -1); }
bool can_shift(int64_t bits) { return bits >= 0 && bits < 63; }

struct Operator {
  std::string_view symbol;
  int precedence;
  Result (*apply)(int64_t, int64_t);
};
// clang-format off
// A symbol comes before any that it starts with.
constexpr auto kOperators = std::to_array<Operator>({
    {"*",  7, multiply},
    {"/",  7, [](int64_t a, int64_t b) { return can_divide(a, b) ? Result(a / b) : Result(); }},
    {"%",  7, [](int64_t a, int64_t b) { return can_divide(a, b) ? Result(a % b) : Result(); }},
    {"+",  6, add},
    {"-",  6, subtract},
    {"<<", 5, [](int64_t a, int64_t b) { return can_shift(b) ? multiply(a, 1LL << b) : Result(); }},
    {">>", 5, [](int64_t a, int64_t b) { return can_shift(b) ? Result(a >> b) : Result(); }},
    {"&",  4, [](int64_t a, int64_t b) { return Result(a & b); }},
    {"^",  3, [](int64_t a, int64_t b) { return Result(a ^ b); }},
    {"|",  2, [](int64_t a, int64_t b) { return Result(a | b); }},
    {"==", 1, [](int64_t a, int64_t b) { return Result(a == b); }},
    {"!=", 1, [](int64_t a, int64_t b) { return Result(a != b); }},
    {"<=", 1, [](int64_t a, int64_t b) { return Result(a <= b); }},
    {">=", 1, [](int64_t a, int64_t b) { return Result(a >= b); }},
    {"<",  1, [](int64_t a, int64_t b) { return Result(a < b); }},
    {">",  1, [](int64_t a, int64_t b) { return Result(a > b); }},
});
// clang-format on

}  // namespace

void Scanner::for_each_line(std::string_view text, const std::function<void(Scanner&)>& visit) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (uint32_t number = 1; !text.empty(); ++number) {
    Scanner line(text.substr(0, text.find_first_of("\r\n")), number);
    text.remove_prefix(line.line_.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    if (const size_t zero = line.line_.find('\0'); zero != std::string_view::npos) {
      line.refuse(zero, "a zero byte: save the file as UTF-8 text");
    }
    if (!line.at_end()) visit(line);
  }
}

size_t Scanner::position() {
  while (const size_t size = blank_size(rest())) next_ += size;
  return next_;
}

bool Scanner::at_end() { return position() == line_.size() || line_[next_] == '#'; }

void Scanner::expect_end() {
  if (!at_end()) refuse_next("the end of the line");
}

bool Scanner::accept(std::string_view symbol) {
  position();
  if (!rest().starts_with(symbol)) return false;
  next_ += symbol.size();
  return true;
}

void Scanner::expect(std::string_view symbol) {
  if (!accept(symbol)) refuse_next(fmt::format("\"{}\"", symbol));
}

std::string_view Scanner::letters_and_digits() {
  size_t end = position();
  while (end < line_.size() && (is_letter(line_[end]) || is_digit(line_[end]))) ++end;
  return line_.substr(next_, end - next_);
}

std::string Scanner::peek_word() {
  if (at_end() || !is_letter(line_[next_])) return {};
  std::string found(letters_and_digits());
  std::ranges::transform(found, found.begin(), lower);
  return found;
}

std::string Scanner::word(std::string_view what) {
  std::string found = peek_word();
  if (found.empty()) refuse_next(what);
  next_ += found.size();
  return found;
}

int64_t Scanner::number() {
  const std::string_view typed = letters_and_digits();
  const char prefix = typed.size() > 1 && typed[0] == '0' ? lower(typed[1]) : '\0';
  if (is_digit(prefix)) {
    refuse(next_, "a number cannot start with 0: write no octal and no thousands separators");
  }
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 10;
  int64_t value = 0;
  const auto [end, error] =
      std::from_chars(typed.begin() + (base == 10 ? 0 : 2), typed.end(), value, base);
  if (error != std::errc() || end != typed.end()) refuse_next("a whole number of at most 63 bits");
  next_ += typed.size();
  return value;
}

int64_t Scanner::operand(const Names& names, int nesting) {
  const size_t at = position();
  if (!at_end() && is_digit(line_[at])) return number();
  if (nesting >= kMaxNesting) refuse(at, fmt::format("this nests over {} deep", kMaxNesting));
  if (accept("+")) return operand(names, nesting + 1);
  if (accept("-")) {
    const Result negated = subtract(0, operand(names, nesting + 1));
    if (!negated) refuse(at, "the result does not fit in 64 bits");
    return *negated;
  }
  if (accept("(")) {
    const int64_t value = binary(names, 0, nesting + 1);
    expect(")");
    return value;
  }
  const std::string name = word("a number");
  Result value;
  try {
    value = names(name);
  } catch (const Error& error) {
    refuse(at, error.what());
  }
  if (!value) refuse(at, fmt::format("\"{}\" is not defined", name));
  return *value;
}

int64_t Scanner::binary(const Names& names, int lowest_precedence, int nesting) {
  for (int64_t left = operand(names, nesting);;) {
    const size_t at = position();
    const auto* op = std::ranges::find_if(
        kOperators, [&](const Operator& any) { return rest().starts_with(any.symbol); });
    if (op == kOperators.end() || op->precedence < lowest_precedence) return left;
    if (rest().starts_with("//")) refuse(at, "a comment starts with #, and division is one /");
    next_ += op->symbol.size();
    const int64_t right = binary(names, op->precedence + 1, nesting);
    const Result result = op->apply(left, right);
    if (!result) refuse(at, fmt::format("{} {} {} has no 64-bit value", left, op->symbol, right));
    left = *result;
  }
}

int64_t Scanner::in_range(size_t at, int64_t value, std::string_view what, int64_t lowest,
                          int64_t highest) const {
  if (value >= lowest && value <= highest) return value;
  refuse(at, fmt::format("{} is {}, but must be from {} to {}", what, value, lowest, highest));
}

int64_t Scanner::expression(const Names& names, std::string_view what, int64_t lowest,
                            int64_t highest) {
  const size_t at = position();
  return in_range(at, expression(names), what, lowest, highest);
}

int64_t Scanner::item(const Names& names, std::string_view what, int64_t lowest, int64_t highest) {
  const size_t at = position();
  // "4 - 1" could be one value or two.
  if ((rest().starts_with('-') || rest().starts_with('+')) && blank_size(rest().substr(1)) != 0) {
    refuse(at, "in a row of values, an expression needs parentheses");
  }
  const int64_t value = in_range(at, operand(names, 0), what, lowest, highest);
  const size_t end = next_;
  if (!accept(",") && !at_end() && next_ == end) {
    refuse_next("a blank or a comma (values are whole numbers, or expressions in parentheses)");
  }
  return value;
}

void Scanner::refuse(size_t at, std::string_view problem) const {
  constexpr size_t kContext = 90;
  constexpr size_t kLongestProblem = 400;  // It may quote a name of any length.
  const std::string before = as_ascii(line_.substr(0, at));
  const std::string_view near =
      std::string_view(before).substr(before.size() - std::min(before.size(), kContext));
  throw Error(fmt::format("{0}:{1}: {2}\n{0:>7} | {3}{4}\n        | {5:>{6}}", number_,
                          before.size() + 1, problem.substr(0, kLongestProblem), near,
                          as_ascii(line_.substr(at, kContext)), '^', near.size() + 1));
}

void Scanner::refuse_next(std::string_view what) {
  std::string found = "the end of the line";
  if (!at_end()) {
    const std::string_view token =
        rest().substr(0, std::max<size_t>(letters_and_digits().size(), 1));
    found = token == as_ascii(token) ? fmt::format("\"{}\"", token)
                                     : "a character that is not printable ASCII";
    if (token == ";" || token == "/") found += " (a comment starts with #)";
  }
  refuse(next_, fmt::format("expected {}, found {}", what, found));
}

}  // namespace vtakit
