#include <numeric>
#include <random>
#include <set>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/packing.hpp"
#include "vtakit/isa/trail.hpp"

using namespace vtakit;

TEST_CASE("packing puts each value in its block, and pads with zeros") {
  const Config config{.log_batch = 1, .log_block = 3, .log_wgt_bytes = 16};
  const Blocked shape(config, Memory::Acc, 3, 10, 5);
  std::vector<int32_t> tensor(shape.tensor_size());
  std::iota(tensor.begin(), tensor.end(), 1);
  const std::vector<int32_t> packed = shape.pack(tensor);

  REQUIRE(packed.size() == 2 * 2 * 5 * 2 * 8);
  // Row 2, column 9, position 3.
  CHECK(packed[(((1 * 2 + 1) * 5 + 3) * 2 + 0) * 8 + 1] == tensor[(2 * 10 + 9) * 5 + 3]);
  CHECK(size_t(std::ranges::count(packed, 0)) == packed.size() - tensor.size());
  CHECK(shape.unpack(packed) == tensor);
  CHECK(Blocked(config, Memory::Wgt, 9, 8).packed_size() == 2 * 64);
  CHECK_THROWS_AS(shape.pack(std::vector<int32_t>(7)), Error);
}

TEST_CASE("a footprint is exactly what the loops visit") {
  std::mt19937 random(2);
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  for (int i = 0; i < 1000; ++i) {
    std::vector<MicroOp> uops(1 + below(3));
    for (MicroOp& uop : uops) uop.dst = below(200);
    const LoopNest nest{0,
                        uint32_t(uops.size()),
                        {1 + below(9), below(i % 2 == 0 ? 4 : 70)},
                        {1 + below(9), below(4)}};
    std::set<uint32_t> visited;
    for_each_step(nest, uops, [&](const MicroOp& at) { visited.insert(at.dst); });

    std::vector<Range> ranges;
    footprint(nest, uops, Operand::Dst, ranges);
    std::vector<uint32_t> listed;
    for (const Range range : ranges) {
      for (uint32_t index = range.first; index < range.end(); ++index) listed.push_back(index);
    }
    REQUIRE(std::ranges::equal(listed, visited));
    REQUIRE(highest_index(nest, uops, Operand::Dst) == *visited.rbegin());
  }
}

TEST_CASE("a DRAM trail knows the last access to each byte, however long it grows") {
  std::mt19937 random(5);
  for (const Stamp count : {50, 200'000}) {
    DramTrail trail;
    std::vector<Stamp> expected(4096);
    for (Stamp stamp = 1; stamp <= count; ++stamp) {
      // The upper half is touched only at the very start.
      const DramRows rows{random() % 1900 + (stamp < 20 ? 2048 : 0), 1 + random() % 20,
                          random() % 40, uint32_t(1 + random() % 3)};
      trail.add(rows, rows.address, stamp);
      for (uint32_t row = 0; row < rows.count; ++row) {
        std::fill_n(&expected[rows.address + row * rows.stride], rows.row_bytes,
                    stamp > 5 ? stamp : 0);
      }
    }
    if (count > 50) {
      trail.erase(100, 200);
      std::fill_n(&expected[100], 100, 0);
    }
    std::vector<Stamp> found(4096);
    for (uint64_t byte = 0; byte < found.size(); ++byte) {
      for (const DramTrail::Overlap& overlap : trail.overlaps({byte, 1, 1, 1}, 5, count + 1)) {
        found[byte] = std::max(found[byte], overlap.stamp);
      }
    }
    CHECK((found == expected));
  }
}
