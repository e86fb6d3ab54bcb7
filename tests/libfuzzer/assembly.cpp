#include "round_trip.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace vtakit;
  Case accepted;
  try {
    accepted = assemble({reinterpret_cast<const char*>(data), size}).program;
  } catch (const Error& error) {
    std::istringstream message(error.what());
    unsigned line = 0;
    unsigned column = 0;
    char colon = 0;
    message >> line >> colon >> column;
    if (line == 0 || column == 0) throw;  // Every refusal names its place.
    return 0;
  }
  test::require_round_trip(accepted);
  return 0;
}
