#include <cmath>

#include "trial.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::ops::test {
namespace {

using vtakit::test::Outcome;
using vtakit::test::run_program;

// A folder with A, B and X, in which `vtakit gemm` writes C.
class GemmFolder {
 public:
  GemmFolder() {
    put("a", "1 2 3\n-4 5 -128\n");
    put("b", "127 1\n2 -3\n100 0\n");
  }

  std::string put(const std::string& file, const std::string& content) const {
    write_file(scratch_ / file, content);
    return scratch_ / file;
  }
  Outcome run(const std::vector<std::string>& flags = {}, const std::string& output = "c") const {
    std::vector<std::string> command{"vtakit",       "gemm", scratch_ / "a",
                                     scratch_ / "b", "-o",   scratch_ / output};
    command.insert(command.end(), flags.begin(), flags.end());
    return run_program(command);
  }
  std::string product(const std::vector<std::string>& flags = {},
                      const std::string& output = "c") const {
    const Outcome outcome = run(flags, output);
    return outcome.status == 0 ? read_file(scratch_ / output, 1 << 16) : outcome.err;
  }
  bool refuses(const std::vector<std::string>& flags, std::string_view cause) const {
    const Outcome outcome = run(flags, "refused");
    UNSCOPED_INFO(outcome.err);
    return outcome.status == 2 && outcome.err.find(cause) != std::string::npos &&
           !exists(scratch_ / "refused");
  }

 private:
  vtakit::test::Scratch scratch_;
};

std::string npy(const std::string& dictionary, const std::string& data) {
  return std::string("\x93NUMPY\1\0v\0", 10) + fmt::format("{:<117}\n", dictionary) + data;
}

}  // namespace

TEST_CASE("vtakit gemm multiplies text matrices") {
  const GemmFolder folder;
  CHECK(folder.product() == "431 -5\n-13298 -19\n");
  CHECK(folder.product({"--relu"}, "c.CSV") == "431,0\n0,0\n");
  CHECK(folder.product({"--post-scale", "3,4"}) == "80 -1\n-128 -4\n");
  CHECK(folder.product({"--bias", folder.put("x", "1000;-1\r\n")}) == "1431 -6\n-12298 -20\n");
  CHECK(folder.product({"--dtype", "int16", "--post-scale", "5,0"}) == "2155 -25\n-32768 -95\n");
  CHECK(folder.product({"--dtype", "int16", "--post-scale", "5,0", "--overflow", "wrap"}) ==
        "2155 -25\n-954 -95\n");
  CHECK(folder.product({"--post-scale", "1,0", "--overflow", "wrap"}) == "-81 -5\n14 -19\n");
  CHECK(folder.product({"--post-scale", "1,0", "--prelu", "1,7"}) == "127 -1\n-104 -1\n");
  CHECK(folder.product({"--bias", folder.put("x", "2147483647 0")}) ==
        "2147484078 -5\n2147470349 -19\n");
  CHECK(folder.product({"--dtype", "int16", "--prelu", "1,2"}) == "431 -2\n-3325 -5\n");

  const JsonInput report = JsonInput::parse(folder.run({"--json"}).out);
  CHECK(report["operations"].integer(0, 100) == 2 * 12 + 3 * 4);
  const double cycles = report["cycles"].number();
  CHECK(std::abs(report["kernel_seconds"].number() * 1e8 - cycles) < 0.01);
  CHECK(std::abs(report["kernel_efficiency"].number() * 256 * cycles - 12) < 0.01);
  CHECK(folder.run({"--csv"}).out.find("\nDATA_CSV:,16,100,2,3,2,36,") != std::string::npos);
}

TEST_CASE("vtakit gemm is exact for int16") {
  const GemmFolder folder;
  folder.put("a", "200 200 0\n30000 30000 30000\n");
  folder.put("b", "100 30000\n100 30000\n0 30000\n");
  CHECK(folder.product({"--dtype", "int16"}) == "40000 12000000\n6000000 2700000000\n");
}

TEST_CASE("vtakit gemm reads and writes .npy") {
  using namespace std::string_literals;
  const GemmFolder folder;
  const std::string expected =
      npy("{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2), }", "\xaf\x01\xfb\xff");
  for (const std::string& a :
       {npy("{'descr': '|i1', 'fortran_order': False, 'shape': (3,), }", "\1\2\3"),
        npy("{'descr': '>u2', 'fortran_order': False, 'shape': (1, 3), }", "\0\1\0\2\0\3"s)}) {
    folder.put("a", a);
    CHECK(folder.product({"--dtype", "int16", "--post-scale", "1,0"}, "c.npy") == expected);
  }
  folder.put("b", npy("{'descr': '|i1', 'fortran_order': True, 'shape': (3, 2), }",
                      "\x7f\2\x64\1\xfd\0"s));
  CHECK(folder.product() == "431 -5\n");
}

TEST_CASE("vtakit gemm names the place of bad input, and writes nothing") {
  const GemmFolder folder;
  CHECK(folder.refuses({"--post-scale", "3"}, "two whole numbers"));
  CHECK(folder.refuses({"--post-scale", "1,256"}, "the shift is 256"));
  CHECK(folder.refuses({"--bias", folder.put("x", "1 2 3")}, "the bias is [1, 3]"));
  const std::string floats = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }";
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {"1 2\n3 4\n", "2 columns meet 3 rows"},
           {"1 2 3\n4 5\n", "a: line 2"},
           {"1 2 3\n4 128 6\n", "a: line 2, column 2"},
           {npy(floats, std::string("\0\0\0\0\0\0\0\x3f", 8)), "element [0, 1] is 0.5"},
           {npy(floats, "1234"), "cut short"},
           {npy("{'descr': '<c8', 'fortran_order': False, 'shape': (1,), }", "12345678"),
            "\"<c8\""},
           {npy("{'descr': '|i1', 'fortran_order': False, 'shape': (1, 1, 1), }", "1"),
            "not a matrix"}}) {
    folder.put("a", content);
    CHECK(folder.refuses({}, cause));
  }
}

TEST_CASE("vtakit op checks a workload, and saves a case that replays") {
  const vtakit::test::Scratch scratch;
  const std::string file = scratch / "workload.json";
  const std::string image =
      R"("height": 7, "width": 9, "in_channels": 20, "out_channels": 6, "kernel": 3, "shift": 9)";
  int index = 0;
  for (const std::string& workload :
       {R"({"op": "conv2d", "stride": 2, "pad": 1, "groups": 2, "bias": true, )" + image + "}",
        R"({"op": "conv2d_transpose", "batch": 2, "stride": 3, "clip": [-5, 100], )" + image + "}",
        std::string(
            R"({"op": "conv2d", "height": 5, "width": 5, "in_channels": 40, "out_channels": 40,
                        "groups": 40, "kernel": 3, "shift": 7, "bias": true})"),
        std::string(R"({"workload": {"op": "dense", "m": 5, "k": 33, "n": 17, "shift": 8}})")}) {
    write_file(file, workload);
    const std::string saved = scratch / std::to_string(index++);
    const Outcome made = run_program({"vtakit", "op", file, "--json", "--save", saved});
    const Outcome replayed = run_program({"vtakit", "run", saved, "--json"});
    REQUIRE(made.status + replayed.status == 0);
    CHECK(JsonInput::parse(made.out)["cycles"].number() ==
          JsonInput::parse(replayed.out)["cycles"].number());
  }
  CHECK(run_program({"vtakit", "op", file, "--max-cycles", "10"}).status == 1);
  write_file(file, R"({"op": "dense", "m": 5, "k": 33, "n": 17, "shfit": 8})");
  const Outcome misspelt = run_program({"vtakit", "op", file});
  CHECK((misspelt.status == 2 && misspelt.err.find("shfit") != std::string::npos));
}

}  // namespace vtakit::ops::test
