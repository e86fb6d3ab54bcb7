#include <stdexcept>

#include "vtakit/cases/config_file.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace vtakit;
  Config accepted;
  try {
    accepted = parse_config(std::string_view(reinterpret_cast<const char*>(data), size));
  } catch (const Error&) {
    return 0;
  }
  if (parse_config(to_json(Codec(accepted).config())) != accepted) {
    throw std::logic_error("the round trip changed the configuration");
  }
  return 0;
}
