// The case and the assembly of tests/released. Its other files have their tests in
// tuner_files_test.cpp and tests/python/test_results.py.

#include "shell.hpp"

namespace vtakit::test {

TEST_CASE("the released case and its assembly run, and give the bytes that they expect") {
  const Shell shell;
  for (const std::string program : {"case", "dense.vta"}) {
    CHECK_THAT(shell.succeed("vtakit run " + program), ContainsSubstring("64 bytes as expected"));
  }
}

TEST_CASE("nothing of the released case or its assembly is lost in reading") {
  const Shell shell;
  shell.succeed("vtakit asm dense.vta -o assembled");
  for (const std::string file : {"insn", "kernel", "x", "w", "y", "y.expected"}) {
    shell.succeed(fmt::format("cmp case/{0}.bin assembled/{0}.bin", file));
  }
  CHECK(shell.succeed("vtakit disasm case") == shell.succeed("vtakit disasm assembled"));
}

}  // namespace vtakit::test
