#include "board/fake_board.hpp"
#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::test {
namespace {

// The network was stored by the first release with this format, and must never be made again.
std::vector<std::string> infer_digits(const std::string& output, const std::string& backend) {
  const std::filesystem::path digits = source_folder() / "examples/digits";
  return {"vtakit",
          "infer",
          source_folder() / "tests/network/data/digits-version-1.vtanet",
          digits / "samples.npy",
          "--labels",
          digits / "labels.txt",
          "-o",
          output,
          "--backend",
          backend};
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

  const Outcome upstream = board.run(infer_digits(folder / "no.npy", "board"), Target::UpstreamHls);
  CHECK(upstream.status == 2);
  CHECK_THAT(upstream.err, ContainsSubstring("the device has the target upstream-hls"));
}

}  // namespace
}  // namespace vtakit::test
