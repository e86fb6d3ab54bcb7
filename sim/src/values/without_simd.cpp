// Takes the place of simd_datapath.cpp in a build without Highway.

#include "vtakit/isa/error.hpp"
#include "vtakit/sim/datapath.hpp"

namespace vtakit::sim {

std::unique_ptr<Datapath> make_simd_datapath(const Config& config) {
  return make_reference_datapath(config);
}

std::vector<std::string> simd_targets() { return {}; }

std::unique_ptr<Datapath> make_simd_datapath(const Config& /*config*/, const std::string& target) {
  throw Error("this build has no kernels for " + target + ": it was made without Highway");
}

}  // namespace vtakit::sim
