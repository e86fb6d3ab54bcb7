#include "vtakit/runtime/lockstep.hpp"

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit::test {

TEST_CASE("verify reports a faulty program, or that there is no RTL") {
  const Outcome outcome = run_program({"vtakit", "verify", case_path("faults/missing-push")});
#ifdef VTAKIT_HAS_RTL
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("error[deadlock]"));
#else
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring("no rtl back end"));
#endif
}

#ifdef VTAKIT_HAS_RTL
namespace {

// A race that is allowed makes a sound core differ: the model keeps to program order.
Verification verify_racy(const std::string& text) {
  return verify(assemble(text).program, {.simulation = {.allowed = {FaultKind::Race}}});
}

}  // namespace

TEST_CASE("lockstep names the first element and lane that differ") {
  const Verification result = verify_racy(R"(
    load inp[0] dram=zeros size=40
    load wgt[0] dram=w size=1             push_next
    load uop[0] dram=kernel size=1
    reset uop[0]
    load inp[0] dram=ones size=40
    gemm uop[0]                           pop_prev
    finish
    .uops kernel
      dst=7 src=39 wgt=0
    .data zeros int8 count=40 * BLOCK
    .data ones int8 count=40 * BLOCK fill=1
    .data w int8 count=BLOCK * BLOCK fill=(i / BLOCK == 3)
  )");
  CHECK(!result.ok());
  REQUIRE(result.difference);
  CHECK_THAT(to_string(*result.difference),
             ContainsSubstring("run 0, instruction 5: acc[7][3] model=16 rtl=0\n   gemm uop[0]"));
}

TEST_CASE("lockstep compares what a store leaves in DRAM") {
  const Verification result = verify_racy(R"(
    load acc[5] dram=old size=1           push_next
    load acc[5] dram=new size=1
    store out[5] dram=y size=1            pop_prev
    finish
    .data old int32 count=BLOCK
    .data new int32 count=BLOCK fill=-9 * (i == 2)
    .data y int8 count=BLOCK
  )");
  REQUIRE(result.difference);
  CHECK(result.difference->instruction == 2U);
  CHECK(result.difference->buffer == Memory::Out);
  CHECK_THAT(to_string(*result.difference), ContainsSubstring("][2] model=-9 rtl=0"));
}

TEST_CASE("the corner cases agree in lockstep, to the cycle") {
  const Core core = GENERATE(Core::Base, Core::Fast);
  for (const auto& folder : cases_in("corners")) {
    CAPTURE(folder, name(core));
    const Case recorded = read_case(folder);
    const Verification result = verify(recorded, {.design = {.core = core}});
    CHECK(result.ok());
    CHECK(!result.drift);
    CHECK(result.model.counters == result.rtl.counters);
    CHECK(result.instructions >= recorded.runs[0].instructions.count);
  }
}

TEST_CASE("vtakit verify prints both cycle counts") {
  const std::string program = source_folder() / "examples/assembly/dense.vta";
  const std::string cycles =
      std::to_string(verify(assemble(read_file(program, 1 << 16)).program).rtl.counters.cycles());
  const Outcome text = run_program({"vtakit", "verify", program});
  CHECK(text.status == 0);
  CHECK_THAT(text.out, ContainsSubstring("model: " + cycles + " cycles\nrtl:   " + cycles));
  const Outcome json = run_program({"vtakit", "verify", program, "--stalls", "1", "--json"});
  CHECK_THAT(json.out, ContainsSubstring(R"({"ok": true, "instructions": 9, "difference": null)"));
}
#endif

}  // namespace vtakit::test
