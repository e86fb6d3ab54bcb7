#pragma once

#include <array>
#include <optional>
#include <vector>

#include "arena.hpp"
#include "vtakit/fuzz/generate.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/token_planner.hpp"

namespace vtakit::fuzz {

/// Invents legal instructions that crowd into a few elements of each buffer. It first loads
/// whatever one would read uninitialised, and leaves the tokens to a TokenPlanner.
class Composer {
 public:
  Composer(const GeneratorOptions& options, Random& random, Arena& arena);

  /// Instructions up to a FINISH, in an order in which they could run one at a time. What they
  /// leave in the buffers serves the next call.
  std::vector<RawInstruction> compose(const Bases& bases);

 private:
  enum class Move : uint8_t { Inp, Wgt, Acc, Acc8, Uops, Store, Gemm, Reset, Alu, Nothing, Count };

  void play(Move move);
  void fill_a_queue();

  uint32_t depth(Memory memory) const { return codec_.config().depth(memory); }
  uint32_t index_in_window(Memory memory);
  void append(const Instruction& instruction);
  void append_nothing();
  void append_finish();

  // Transfers.
  Transfer random_shape(Memory memory);
  void place_in_data(Transfer& transfer);
  void point_at(Transfer& transfer, uint32_t address) const;
  void append_transfer(const Transfer& transfer);
  void transfer(Memory memory);
  void initialise(Memory buffer, Range range);
  void load_uops(std::span<const Use> purpose);
  uint32_t random_uop(std::span<const Use> purpose);
  uint32_t copy_through_accumulators(std::vector<uint32_t> words);

  // Loops.
  std::span<const MicroOp> choose_uops(LoopNest& nest, std::span<const Use> used);
  void choose_counts(LoopNest& nest);
  void choose_factors(LoopNest& nest, std::span<const MicroOp> uops, const Use& use);
  template <class Operation>
  void append_loops(Operation op);
  Alu random_alu();

  GeneratorOptions options_;
  Codec codec_;
  Random& random_;
  Arena& arena_;
  Bases bases_;
  std::optional<TokenPlanner> planner_;

  // Drawn once for each program, so that programs differ in kind and not only in detail.
  std::array<Range, 4> windows_;  // By buffer.
  std::vector<Move> moves_;       // The likelier ones several times.
  bool goes_large_;

  std::array<std::vector<bool>, 4> written_;  // By buffer.
  std::vector<MicroOp> uops_;
  std::vector<Range> uop_loads_;
};

}  // namespace vtakit::fuzz
