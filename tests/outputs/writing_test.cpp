// Outputs go through links and into pipes, and a failed write is an error that leaves nothing.

#include "shell.hpp"

namespace vtakit::test {
namespace {

// Commands that write the file named after them, of more than one kibibyte.
const std::vector<std::string> kWriters{
    "vtakit run p.vta --trace ",
    "vtakit run p.vta --repeat 2 --report ",
    "vtakit disasm c -o ",
    "vtakit gemm <(seq 99 | sed s/.*/77/) <(echo 1 2 3 4 5) -o ",
#ifdef VTAKIT_HAS_RTL
    "vtakit run p.vta --backend rtl --repeat 2 --wave ",
    "vtakit verify p.vta --wave ",
#endif
};

}  // namespace

TEST_CASE("outputs go through links and into pipes") {
  for (const std::string& writer : kWriters) {
    CAPTURE(writer);
    const Shell shell;
    shell.succeed("echo old > old; chmod 640 old; ln -s old link; ln -s new dangling; mkfifo pipe");
    shell.succeed(writer + "link");
    shell.succeed(writer + "dangling");
    shell.succeed("timeout 100 cat pipe > piped &" + writer + "pipe; wait");
    CHECK(fs::is_symlink(shell / "link"));
    CHECK(fs::is_symlink(shell / "dangling"));
    CHECK(fs::is_fifo(shell / "pipe"));
    CHECK(shell.succeed("stat -c %a old") == "640\n");
    CHECK(fs::file_size(shell / "old") > 1024);
    CHECK(fs::file_size(shell / "new") == fs::file_size(shell / "old"));
    CHECK(fs::file_size(shell / "piped") == fs::file_size(shell / "old"));
  }
}

TEST_CASE("an open descriptor is written where it stands") {
  const Shell shell;
  const std::string listing = shell.succeed("vtakit disasm c");
  CHECK(shell.succeed("echo kept > log; vtakit disasm c -o /dev/fd/3 3>> log; cat log") ==
        "kept\n" + listing);
  CHECK(shell.succeed("vtakit disasm c -o /dev/fd/1 | cat") == listing);
}

TEST_CASE("a case fills an empty folder, also through a link") {
  const Shell shell;
  shell.succeed(R"(mkdir here there; ln -s there link; vtakit asm p.vta -o link; test -L link
                   diff -r c there; cd here; vtakit asm ../p.vta -o .; diff -r ../c .)");
}

TEST_CASE("a full disk is an error, and keeps the old file") {
  const Shell shell;
  shell.succeed("echo old > old; mkdir empty");
  for (const std::string& writer : kWriters) {
    shell.check_refused(with_full_disk(1, writer + "old"), "cannot write");
  }
  shell.check_refused(with_full_disk(0, "vtakit asm p.vta -o new"), "cannot write new/");
  shell.check_refused(with_full_disk(0, "vtakit asm p.vta -o empty"), "File too large");
  shell.check_refused(with_full_disk(1, "vtakit op layer.json --trials 0 --save new"), "new/");
  shell.check_refused(with_full_disk(0, "vtakit fuzz --keep --seeds 1"), "File too large");
  shell.check_refused(with_full_disk(0, "vtakit tune layer.json --trials 1 --cache empty"),
                      "empty/");
  for (const std::string variable : {"LOG=old", "TRACE=old", "REPORT=old", "RECORD=new"}) {
    shell.check_refused(with_full_disk(0, "trap '' XFSZ; VTAKIT_" + variable + " capi_client_4"),
                        "File too large");
  }
}

#ifdef VTAKIT_HAS_RTL
TEST_CASE("a waveform is whole or an error, wherever the disk fills") {
  const Shell shell;
  const std::string command = "vtakit run p.vta --backend rtl --json --wave w.fst";
  shell.succeed(command);
  const uint64_t size = fs::file_size(shell / "w.fst");
  for (int room = 0; room * 1024U < size; room += 4) {
    shell.check_refused(with_full_disk(room, command), R"({"ok": false, "error": "cannot write)");
  }
  fs::remove(shell / "w.fst");
  for (int room = 32; room <= 128; room += 8) {
    CAPTURE(room);
    const int status = shell.run(with_full_disk(room, command)).status;
    CHECK(status == (fs::exists(shell / "w.fst") ? 0 : 2));
    if (status == 0) CHECK(fs::file_size(shell / "w.fst") == size);
  }
  CHECK(fs::exists(shell / "w.fst"));
}
#endif

TEST_CASE("a failed write to standard output is an error") {
  const Shell shell;
  shell.succeed("touch log; mkfifo pipe; echo step > script");
  for (const std::string command :
       {"vtakit run p.vta", "vtakit run p.vta --log", "vtakit run p.vta --json", "vtakit disasm c",
        "vtakit check p.vta", "vtakit bench p.vta", "vtakit debug p.vta -x script",
        "vtakit tune layer.json --trials 0", "vtakit op layer.json --trials 0",
        "vtakit fuzz --seeds 0", "vtakit board --help", "vtakit --version", "lstm", "gemm 8 8 8"}) {
    shell.check_refused(with_full_disk(0, command + " > log"), "cannot write to standard output");
  }
  shell.check_refused("vtakit run p.vta >&-", "cannot write to standard output");
  shell.check_refused("exec 3<> pipe 4> pipe 3<&-; vtakit disasm c >&4", "standard output");
  shell.check_refused(with_full_disk(0, "vtakit run p.vta --json --log 2> log"), "");
  shell.check_refused(with_full_disk(0, "vtakit run missing.vta --json > log 2> log"), "");
}

}  // namespace vtakit::test
