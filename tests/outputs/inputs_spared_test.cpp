// No command writes over its inputs, or over another of its outputs.

#include "shell.hpp"

namespace vtakit::test {

TEST_CASE("an output that is an input is refused") {
  const Shell shell;
  for (const char* command : {
           "vtakit run p.vta --report p.vta",
           "vtakit run p.vta --trace ./tmp/../p.vta --json",
           "vtakit run c/case.json --trace c/case.json",
           "vtakit run c/case.json --trace c/x.bin",
           "vtakit run p.vta --config config.json --trace config.json",
           "vtakit run --insn one-insn.bin --acc one-acc.bin@0x1000 --out one-acc.bin@0x3000",
           "vtakit disasm p.vta -o p.vta",
           "vtakit gemm a.txt b.txt -o a.txt",
           "vtakit gemm a.txt b.txt --bias <(echo 1) -o b.txt",
           "vtakit verify p.vta --wave p.vta",
           "vtakit bench p.vta --backend rtl --wave p.vta",
           "vtakit op layer.json --backend rtl --wave layer.json",
           "vtakit tune layer.json --fit --predictor layer.json",
           "gemm --config config.json --backend rtl --wave config.json",
           "lstm --config config.json --backend rtl --wave config.json",
           "VTAKIT_CONFIG=config.json VTAKIT_TRACE=config.json capi_client_4",
       }) {
    shell.check_refused(command, "is the input");
  }
  shell.check_refused("vtakit disasm p.vta >> p.vta", "standard output goes to the input p.vta");
#ifdef VTAKIT_HAS_RTL  // The cache is read only once the device is open.
  shell.check_refused(
      "vtakit op layer.json --cache tuning-cache --backend rtl --wave tuning-cache/*",
      "is the input");
#endif
}

TEST_CASE("an input is known under any name") {
  const Shell shell;
  shell.succeed("ln -s p.vta soft; ln p.vta hard; ln -s c linked; ln c/x.bin x");
  for (const char* command :
       {"vtakit run p.vta --trace soft", "vtakit run soft --trace p.vta",
        "vtakit run p.vta --trace hard", "vtakit run c --trace linked/case.json",
        "vtakit run c --trace x", "vtakit disasm p.vta -o /dev/fd/3 3>> p.vta"}) {
    shell.check_refused(command, "the input");
  }
}

TEST_CASE("an output in an input folder is refused") {
  const Shell shell;
  shell.succeed("ln -s c/new.json dangling; mkdir all; cp -r c all");
  for (const char* command :
       {"vtakit run c --trace c/case.json", "vtakit run c --trace c/new.json",
        "vtakit run c --trace dangling", "vtakit bench all --backend rtl --wave all/w.fst"}) {
    shell.check_refused(command, "lies in the input");
  }
  shell.succeed("vtakit run c --trace c.json");
}

TEST_CASE("two outputs of one name are refused") {
  const Shell shell;
  shell.succeed("ln -s out link; touch old; ln old hard; mkdir empty");
  for (const char* command : {
           "vtakit run p.vta --trace out --report out",
           "vtakit run p.vta --trace out --report link",
           "vtakit run p.vta --trace old --report hard",
           "vtakit run p.vta --backend rtl --wave out --trace ./out",
           "vtakit run --insn one-insn.bin --acc one-acc.bin@0x1000 --out out@0x3000 --trace out",
           "vtakit gemm a.txt b.txt -o out --backend rtl --wave out",
           "VTAKIT_LOG=out VTAKIT_TRACE=link capi_client_4",
       }) {
    shell.check_refused(command, "is also the output");
  }
  shell.check_refused("vtakit op layer.json --save empty --backend rtl --wave empty/w", "overlaps");
  shell.check_refused("VTAKIT_RECORD=empty VTAKIT_LOG=empty/log capi_client_4", "overlaps");
  shell.check_refused("vtakit run p.vta --trace old >> old", "standard output goes there too");
}

TEST_CASE("an output that cannot be written is refused") {
  const Shell shell;
  shell.succeed("ln -s loop loop");
  shell.check_refused("vtakit run p.vta --trace no/t.json", "there is no folder");
  shell.check_refused("vtakit run p.vta --trace tmp", "Is a directory");
  shell.check_refused("vtakit run p.vta --trace new/", "Is a directory");
  shell.check_refused("vtakit run p.vta --trace loop", "symbolic links");
  shell.check_refused("vtakit run p.vta --trace ''", "empty");
  shell.check_refused("vtakit asm p.vta -o c", "c exists");
  shell.check_refused("vtakit fuzz --save a.txt", "a.txt is not a folder");
}

}  // namespace vtakit::test
