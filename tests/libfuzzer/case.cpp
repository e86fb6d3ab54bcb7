#include "round_trip.hpp"
#include "vtakit/isa/files.hpp"

// The input is a case.json. The files that it can name are those of the folder that `run` starts
// this program in.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace vtakit;
  write_file("input.json", {reinterpret_cast<const char*>(data), size});
  Case accepted;
  try {
    accepted = read_case("input.json");
  } catch (const Error&) {
    return 0;
  }
  test::require_round_trip(accepted);
  return 0;
}
