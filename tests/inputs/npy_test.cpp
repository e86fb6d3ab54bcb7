#include "vtakit/support/npy.hpp"

#include <fmt/core.h>

#include <sstream>

#include "command.hpp"

namespace vtakit::test {
namespace {

// The files of data/npy were saved by NumPy.
NpyArray saved_by_numpy(const std::string& name) {
  return parse_npy(content_of(sample("npy/" + name + ".npy")));
}

std::string npy_file(const std::string& dictionary, const std::string& values) {
  const size_t length = dictionary.size() + 1;
  return std::string("\x93NUMPY\1") + '\0' + char(length) + char(length >> 8) + dictionary + '\n' +
         values;
}

std::string int8_file(const std::string& shape, const std::string& values) {
  return npy_file("{'descr': '|i1', 'fortran_order': False, 'shape': " + shape + ", }", values);
}

}  // namespace

TEST_CASE(".npy files give the same values in any type, order and version") {
  // Each holds arange(-12, 12).reshape(2, 3, 4).
  for (const char* name :
       {"int64", "float32", "fortran-int16", "big-endian-float64-version-2", "int8-version-3"}) {
    CAPTURE(name);
    const NpyArray array = saved_by_numpy(name);
    REQUIRE(array.shape == std::vector<size_t>{2, 3, 4});
    for (size_t i = 0; i < 24; ++i) CHECK(array.value(i) == double(i) - 12);
  }
}

TEST_CASE("a written .npy file is the one that NumPy writes") {
  for (const std::string name : {"int64", "float32"}) {
    const NpyArray array = saved_by_numpy(name);
    std::ostringstream out;
    write_npy(out, array.type, array.shape, array.bytes);
    CHECK(out.str() == content_of(sample("npy/" + name + ".npy")));
  }
}

TEST_CASE("a .npy header may have any length") {
  for (size_t blanks = 0; blanks < 300; ++blanks) {
    CHECK(parse_npy(int8_file("(1,)" + std::string(blanks, ' '), "\x80")).value(0) == -128);
  }
}

TEST_CASE("damaged and absurd .npy files are refused") {
  const auto check_refused = [](const std::string& file, const std::string& message) {
    CHECK_THROWS_WITH(parse_npy(file), ContainsSubstring(message));
  };
  check_refused(int8_file("(3,)", "12"), "cut short");
  check_refused(int8_file("(3,)", "1234"), "more than one array");
  check_refused(int8_file("(4000000000, 4000000000)", "1"), "cut short");
  check_refused(int8_file("(4294967296, 4294967296)", ""), "cut short");
  check_refused(int8_file("(-1,)", "1"), "cut short");
  check_refused(int8_file("(1,)" + std::string(20'000, ' '), "1"), "the limit is 10000");
  check_refused(npy_file("", ""), "no shape");
  check_refused(npy_file("{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", "1"), "'|O'");

  const std::string whole = content_of(sample("npy/fortran-int16.npy"));
  for (size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS(parse_npy(whole.substr(0, size)), Error);
  }
}

}  // namespace vtakit::test
