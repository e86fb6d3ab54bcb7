#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace vtakit {

/// Reads one line of assembly or of debugger commands. Letter case means nothing, and a comment
/// runs from `#`. Every Error starts with "LINE:COLUMN: ", and then points into the line.
class Scanner {
 public:
  /// The value of a name, given in lower case. It may throw Error.
  using Names = std::function<std::optional<int64_t>(const std::string&)>;

  static constexpr int kMaxNesting = 64;

  /// The text must outlive the scanner.
  Scanner(std::string_view line, uint32_t number) : line_(line), number_(number) {}

  /// Calls `visit` for each line of UTF-8 text that holds more than a comment.
  static void for_each_line(std::string_view text, const std::function<void(Scanner&)>& visit);

  std::string_view line() const { return line_; }
  uint32_t line_number() const { return number_; }
  /// Where the next word, number or symbol starts.
  size_t position();
  bool at_end();
  void expect_end();

  /// Takes `symbol` if it comes next.
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);

  /// The next word in lower case, without taking it; empty if something else comes next.
  std::string peek_word();
  /// Takes a word. `what` describes it, for the error.
  std::string word(std::string_view what);

  /// Whole numbers and names, joined by `* / % + - << >> & ^ | < <= > >= == !=`.
  int64_t expression(const Names& names) { return binary(names, 0, 0); }
  int64_t expression(const Names& names, std::string_view what, int64_t lowest, int64_t highest);
  /// One of a row of values, apart by blanks or commas: an operator needs parentheses here.
  int64_t item(const Names& names, std::string_view what, int64_t lowest, int64_t highest);

  [[noreturn]] void refuse(size_t at, std::string_view problem) const;
  /// "expected WHAT, found ...", at the next position.
  [[noreturn]] void refuse_next(std::string_view what);

 private:
  std::string_view rest() const { return line_.substr(next_); }
  std::string_view letters_and_digits();
  int64_t binary(const Names& names, int lowest_precedence, int nesting);
  int64_t operand(const Names& names, int nesting);
  int64_t number();
  int64_t in_range(size_t at, int64_t value, std::string_view what, int64_t lowest,
                   int64_t highest) const;

  std::string_view line_;
  uint32_t number_;
  size_t next_ = 0;
};

}  // namespace vtakit
