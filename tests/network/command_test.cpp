#include "board/fake_board.hpp"
#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/network/file.hpp"

namespace vtakit::test {
namespace {

// The network was stored by the first release with this format, and must never be made again.
const std::filesystem::path kStoredDigits =
    source_folder() / "tests/network/data/digits-version-1.vtanet";

std::vector<std::string> infer_digits(const std::string& output, const std::string& backend,
                                      const std::string& model = kStoredDigits) {
  const std::filesystem::path digits = source_folder() / "examples/digits";
  return {"vtakit",    "infer",
          model,       digits / "samples.npy",
          "--labels",  digits / "labels.txt",
          "-o",        output,
          "--backend", backend};
}

TEST_CASE("a stored network gives the same bytes on the model and on a board") {
  const Scratch folder;
  const Outcome model = run_program(infer_digits(folder / "model.npy", "sim"));
  CAPTURE(model.err);
  CHECK_THAT(model.out, ContainsSubstring("samples.npy[8]   99.4%  eight\n"));

  FakeBoard board;
  board.add(Allocator::Xrt);
  const Outcome ours = board.run(infer_digits(folder / "board.npy", "board"), Target::Vtakit);
  CAPTURE(ours.err);
  CHECK_THAT(ours.out,
             ContainsSubstring("As the model times them") && ContainsSubstring("/stem/Conv"));
  CHECK(read_file(folder / "board.npy", 1000) == read_file(folder / "model.npy", 1000));

  CHECK(board.run(infer_digits(folder / "old.npy", "board"), Target::Unextended).status == 0);
  CHECK(read_file(folder / "old.npy", 1000) == read_file(folder / "model.npy", 1000));

  const Outcome upstream = board.run(infer_digits(folder / "no.npy", "board"), Target::UpstreamHls);
  CHECK(upstream.status == 2);
  CHECK_THAT(upstream.err, ContainsSubstring("the device has the target upstream-hls"));
}

TEST_CASE("a board without the extension refuses a network that needs it") {
  network::CompiledNetwork compiled = network::read_network(kStoredDigits);
  const auto executable = std::make_shared<ops::Executable>(*compiled.executable);
  compiled.executable = executable;
  std::vector<RawInstruction>& instructions = executable->stages.back().program->instructions;
  instructions.insert(instructions.end() - 1, Codec({}).encode({Gemm{.combine = Combine::Max}}));
  const Scratch folder;
  network::write_network(compiled, folder / "extended.vtanet");

  FakeBoard board;
  board.add(Allocator::Xrt);
  const auto command = infer_digits(folder / "out.npy", "board", folder / "extended.vtanet");
  CHECK(board.run(command, Target::Vtakit).status == 0);
  const Outcome refused = board.run(command, Target::Unextended);
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, ContainsSubstring("the device has the target unextended"));

  executable->target = Target::Unextended;
  CHECK_THROWS_WITH(validate(compiled), ContainsSubstring("the target unextended lacks"));
}

}  // namespace
}  // namespace vtakit::test
