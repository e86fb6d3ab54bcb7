#pragma once

#include <array>
#include <functional>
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
  // clang-format off
  enum class Move : uint8_t {
    Inp, Wgt, Acc, Acc8, Uops, Store, Gemm, Reset, Alu, Nothing,
    Filled, Diagonal, Param, Requantise, Assign, Max,  // The extension.
    Count
  };
  // clang-format on

  /// What the extension adds to a LOAD, or to a STORE.
  struct Extras {
    std::optional<int8_t> fill;
    std::optional<Requantise> requantise;
  };

  /// Appends an instruction that is already chosen, as in the given turn of an unrolled loop.
  using Play = std::function<void(uint32_t turn)>;

  Play choose();
  /// If `is_extended`, a LOAD of inputs has a fill and a STORE requantises.
  Play choose_transfer(Memory memory, bool is_extended = false);
  void fill_a_queue();
  void unroll();

  uint32_t depth(Memory memory) const { return codec_.config().depth(memory); }
  uint32_t index_in_window(Memory memory);
  void append(const Instruction& instruction);
  void append_nothing();
  void append_finish();

  // Transfers.
  Transfer random_shape(Memory memory);
  void place_in_data(Transfer& transfer);
  DramRows rows_of(const Transfer& transfer) const;
  void point_at(Transfer& transfer, uint32_t address) const;
  void append_transfer(const Transfer& transfer, const Extras& extras = {});
  void initialise(Memory buffer, Range range);

  // Requantising.
  void load_records(Transfer load);
  Play choose_parameters();
  Requantise random_requantise(const Transfer& store);
  /// Loads what the STORE needs beside its own accumulators, and tells the planner.
  void prepare_requantiser(const Transfer& store, const Requantise& how);

  // Micro-ops.
  void load_uops(std::span<const Use> purpose);
  uint32_t random_uop(std::span<const Use> purpose);
  uint32_t copy_through_accumulators(std::vector<uint32_t> words);

  // Loops.
  std::span<const MicroOp> uops_of(const LoopNest& nest) const;
  bool is_in_range(const LoopNest& nest, std::span<const Use> used) const;
  void choose_uops(LoopNest& nest, std::span<const Use> used);
  void choose_counts(LoopNest& nest);
  void choose_factors(LoopNest& nest, const Use& use);
  template <class Operation>
  Play choose_loops(Operation op);
  template <class Operation>
  void append_loops(const Operation& op);
  bool assigns_twice(const Gemm& gemm) const;
  Play choose_gemm(Combine combine, bool reset = false);
  Play choose_alu();

  GeneratorOptions options_;
  Codec codec_;
  Random& random_;
  Arena& arena_;
  Bases bases_;
  std::optional<TokenPlanner> planner_;

  // Drawn once for each program, so that programs differ in kind and not only in detail.
  std::array<Range, kBuffers.size()> windows_;  // By buffer.
  std::vector<Move> moves_;                     // The likelier ones several times.
  bool goes_large_;
  bool prefers_diagonals_;
  bool is_unrolling_ = false;

  std::array<std::vector<bool>, kBuffers.size()> written_;  // By buffer.
  std::vector<MicroOp> uops_;
  std::vector<Range> uop_loads_;
};

}  // namespace vtakit::fuzz
