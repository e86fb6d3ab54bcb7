#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/isa/codec.hpp"
#include "vtakit/runtime/profile.hpp"

// What a run waited for. Instructions go by their positions in Profile::retirements.

namespace vtakit {

/// What time is spent on. Sync is FINISH, and whatever only moves tokens.
enum class Work : uint8_t {
  Gemm,
  Alu,
  Reset,
  LoadInp,
  LoadWgt,
  LoadAcc,
  LoadUop,
  LoadParam,
  Store,
  Sync,
  Fetch
};
inline constexpr std::array<std::string_view, 11> kWorkNames{
    "gemm",     "alu",        "reset", "load inp", "load wgt", "load acc",
    "load uop", "load param", "store", "sync",     "fetch"};
constexpr std::string_view name(Work work) { return kWorkNames.at(size_t(work)); }

/// What an instruction does, and how much of it.
struct Effort {
  Work work = Work::Sync;
  uint64_t bytes = 0;  ///< Read from DRAM, or by a STORE written.
  uint64_t micro_ops = 0;
};
Effort effort_of(const Codec& codec, const RawInstruction& raw);

struct Handover {
  size_t giver = 0;
  size_t taker = 0;
  bool operator==(const Handover&) const = default;
};
/// Every token that was both given and taken, in the order of the takers.
std::vector<Handover> handovers(const Profile& profile);

/// Part of the critical path: an instruction at work, or with Work::Fetch, on its way.
struct Stretch {
  size_t instruction = 0;
  Work work = Work::Sync;
  uint64_t begin = 0;
  uint64_t end = 0;
};
/// The chain of waits that ends with the last instruction. It covers the run without a gap.
std::vector<Stretch> critical_path(const Profile& profile);

/// A sentence on what bounds the run, and one or two on what would help.
std::string bottleneck(const Profile& profile, const std::vector<Stretch>& path);
/// The same in a word or two, for any part of the path. Empty for none of it.
std::string_view bound_of(const Profile& profile, const std::vector<Stretch>& path);

}  // namespace vtakit
