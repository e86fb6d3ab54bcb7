#include "vtakit/isa/table.hpp"

#include <fmt/ranges.h>

#include "command.hpp"
#include "vtakit/support/numbers.hpp"

namespace vtakit::test {

TEST_CASE("tables are read however they were saved") {
  for (const char* text : {
           "1 -2\n3 4",
           "  1   -2  \n\n  3    4\t\n",
           "1,-2\r\n\r\n3,4\r\n",
           "1\t-2\t\r3\t4\t\r",
           "\uFEFF1;-2;\n;;\n3;4;\n;;\n",
           "\"1\", \"-2\"\n3.0, 4.0e+00",
           "+1 -0x2\n03 4",
           "# a, b\n1 -2 # first; row\n#\n3 4\n# 5 6",
           "Weights of layer 1\na\tb\n1\t-2\n3\t4",
           "Weights, layer 1\n1 -2\n3 4",
           "Layer 1,,\n,,\n\"x, in mm\",y2,\n1,-2,\n3,4,",
           "sep=;\nGr\u00F6\u00DFe;\u6743\u91CD\n1;-2\n3;4",
           "#left,right\n1,-2\n3,4",
           "A 5\" disk\n\"unclosed title\n1,-2\n\"3\",4",
       }) {
    CAPTURE(text);
    const Table table = parse_table(text, -128, 127);
    CHECK(table.columns == 2);
    CHECK(table.values == std::vector{1, -2, 3, 4});
  }
}

TEST_CASE("what could be data is never dropped or shifted") {
  struct Refusal {
    std::string text;
    std::string message;
  };
  for (const Refusal& refusal : std::vector<Refusal>{
           {.text = "1 2\n3", .message = "line 2: this row has 1"},
           {.text = "1 2\n3 128", .message = "line 2, column 2"},
           {.text = "1,2,\n3,4,5", .message = "line 2: this row has 3"},
           {.text = "1,,2", .message = "line 1, column 2: an empty cell"},
           {.text = "\t1\n\t2", .message = "line 1, column 1: an empty cell"},
           {.text = "1,5;2,5", .message = "line 1, column 1"},
           {.text = "1,000\n2,000", .message = "line 1, column 2: \"000\" could hold a thousands"},
           {.text = "1 050", .message = "thousands"},
           {.text = "1.000 2", .message = "thousands"},
           {.text = "1 2\n3,4", .message = "line 1, column 1"},
           {.text = "--1", .message = "line 1, column 1"},
           {.text = "\"1\"2,3", .message = "line 1, column 1"},
           {.text = "x 2\n3 4", .message = "line 1, column 1"},
           {.text = "x 1 2\n3 4", .message = "line 1, column 1"},
           {.text = ",a,b\n0,5,6", .message = "line 1, column 1"},
           {.text = "ERR,ERR\n3,4", .message = "line 1, column 1"},
           {.text = "1,2\nTotal,\n3,4", .message = "line 2, column 1"},
           {.text = "1,2\n#3,4", .message = "a comment starts with # and a blank"},
           {.text = "1,2\n3,4\nthe end of it", .message = "line 3, column 1"},
           {.text = "a,b,c\n1,2,\n3,4,", .message = "line 1: the column \"c\" has a name"},
           {.text = "1,\u22122", .message = "not ASCII"},
           {.text = "a,b", .message = "no row"},
           {.text = "# nothing", .message = "no row"},
       }) {
    CAPTURE(refusal.text);
    CHECK_THROWS_WITH(parse_table(refusal.text, -128, 127), ContainsSubstring(refusal.message));
  }
}

TEST_CASE("a damaged cell is refused wherever it is") {
  for (const std::string damage : {"NA", "n/a", "NaN", "-inf", "null", "None", "TRUE", "?", "-",
                                   "###", "#N/A", "#DIV/0!", "\u22121", "1O", "2.5", "$3"}) {
    for (const std::string_view separator : {" ", ",", ";", "\t"}) {
      for (size_t columns = 1; columns <= 3; ++columns) {
        for (size_t damaged = 0; damaged < 3 * columns; ++damaged) {
          std::vector<std::string> cells(3 * columns, "7");
          cells[damaged] = damage;
          std::string text;
          for (size_t row = 0; row < 3; ++row) {
            const auto in_row = std::span(cells).subspan(row * columns, columns);
            text += fmt::format("{}\n", fmt::join(in_row, separator));
          }
          CAPTURE(text);
          CHECK_THROWS_WITH(parse_table(text, -128, 127),
                            ContainsSubstring(fmt::format("line {},", damaged / columns + 1)));
        }
      }
    }
  }
}

TEST_CASE("vtakit gemm refuses spreadsheets with holes, and names the line") {
  const Scratch scratch;
  const auto check_refused = [&](const std::string& file, const std::string& place) {
    check_command({"gemm", sample("tables/" + file), sample("tables/identity.csv"), "--dtype",
                   "int16", "-o", scratch / "c"},
                  2, file + ": " + place);
  };
  check_refused("empty_cells.tsv", "line 1, column 2");
  check_refused("first_row_na.csv", "line 1, column 1");
  check_refused("hash_row.csv", "line 2, column 1");
  check_refused("thousands.csv", "line 1, column 1: \"1,000\"");
}

TEST_CASE("vtakit gemm reads a pipe once") {
  const Scratch scratch;
  check_command({"gemm", FilledPipe("200\n").path(), FilledPipe("3\n").path(), "-o", scratch / "c"},
                2, "--dtype int16 takes this file");
  check_command({"gemm", FilledPipe("200\n").path(), FilledPipe("3\n").path(), "-o", scratch / "c",
                 "--dtype", "int16"},
                0);
  CHECK(content_of(scratch / "c") == "600\n");
}

TEST_CASE("a typed number is decimal or hexadecimal, and never octal") {
  CHECK(to_number("010") == 10);
  CHECK(to_number("0X1f") == 31);
  CHECK(to_number("18446744073709551615") == UINT64_MAX);
  for (const char* text : {"", "0x", "-1", "1e3", "1,000", "10k", "18446744073709551616"}) {
    CHECK(to_number(text) == std::nullopt);
  }
}

}  // namespace vtakit::test
