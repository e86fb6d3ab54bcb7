#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <vector>
#include "vtakit/isa/instruction.hpp"

namespace vtakit::test {

/// A case or a group of cases, such as "faults/no-finish". The groups corners and faults are in
/// tests/cases. The others are TVM's recordings, in $VTAKIT_CASES: tag a test that needs them
/// [cases].
std::filesystem::path case_path(const std::string& name);
/// The cases of one group, sorted.
std::vector<std::filesystem::path> cases_in(const std::string& group);
/// The corner cases, and TVM's recordings too if VTAKIT_CASES is set.
std::vector<std::filesystem::path> good_cases();

std::filesystem::path source_folder();

/// A new folder, removed with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
  long peak_kilobytes = 0;
};

/// Runs a program of build/bin, such as {"vtakit", "run", path}, without a shell or any input.
Outcome run_program(const std::vector<std::string>& command);

/// Values from the whole range of T, with its extremes overrepresented.
template <class T>
std::vector<T> random_values(size_t count, std::mt19937& random) {
  std::vector<T> values(count);
  for (T& value : values) {
    const auto kind = random() % 8;
    value = kind == 0   ? std::numeric_limits<T>::min()
            : kind == 1 ? std::numeric_limits<T>::max()
                        : T(random());
  }
  return values;
}

// An initialiser cannot name the fields that follow a base class, so these do.

inline Gemm reset_over(const LoopNest& loops) { return {loops, true}; }
inline Alu alu_with_immediate(AluOp op, int32_t imm, const LoopNest& loops) {
  return {loops, op, true, imm};
}

}  // namespace vtakit::test
