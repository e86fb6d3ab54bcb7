#pragma once

#include <string>

#include "checker/hazards.hpp"
#include "checker/listing.hpp"
#include "queues.hpp"

// The messages of faults that involve more than one instruction.

namespace vtakit::sim {

std::string explain(const Race& race, const Listing& listing, const Queues& queues);
std::string explain(const UninitialisedRead& read, const Listing& listing);
/// For a GEMM that assigns, and names one destination in two steps.
std::string explain_second_assignment(const Gemm& gemm, std::span<const MicroOp> uops, Stamp stamp,
                                      const Listing& listing);
/// `unfetched` counts the instructions of the launch that are still in DRAM.
std::string explain_deadlock(const Listing& listing, const Queues& queues, uint32_t unfetched);
std::string describe_queues(const Listing& listing, const Queues& queues, uint32_t unfetched);

}  // namespace vtakit::sim
