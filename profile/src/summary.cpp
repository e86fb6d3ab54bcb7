#include <fmt/core.h>

#include "rates.hpp"
#include "vtakit/runtime/profile.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit {
namespace {

std::string traffic(const Counters& counters, double seconds) {
  const auto size = [&](Counter counter) { return byte_size(double(counters[counter])); };
  const uint64_t read = counters[Counter::InpLoadBytes] + counters[Counter::WgtLoadBytes] +
                        counters[Counter::AccLoadBytes] + counters[Counter::UopLoadBytes];
  return fmt::format("{} read (inp {}, wgt {}, acc {}, uop {}), {} written, {}/s",
                     byte_size(double(read)), size(Counter::InpLoadBytes),
                     size(Counter::WgtLoadBytes), size(Counter::AccLoadBytes),
                     size(Counter::UopLoadBytes), size(Counter::OutStoreBytes),
                     byte_size(double(read + counters[Counter::OutStoreBytes]) / seconds));
}

std::string stalls(const Counters& counters) {
  const size_t digits = std::max<size_t>(with_commas(counters.cycles()).size(), 4);
  const auto cell = [&](uint64_t cycles) {
    return fmt::format("  {:>{}} {:>6}", with_commas(cycles), digits,
                       percentage(cycles, counters.cycles()));
  };
  std::string text = "       ";
  for (const char* title : {"busy", "token wait", "memory wait", "idle"}) {
    text += fmt::format("{:>{}}", title, cell(0).size());
  }
  for (const Module module : kModules) {
    text += fmt::format("\n{:7}", name(module));
    for (const Activity activity : {Activity::Busy, Activity::TokenWait, Activity::MemoryWait}) {
      text += cell(counters.cycles(module, activity));
    }
    text += cell(counters.idle_cycles(module));
  }
  return text;
}

}  // namespace

std::string summary(const Design& design, const Counters& counters) {
  if (counters.cycles() == 0) return "cycles   not counted\n";
  const Rates rates(design, counters);
  return fmt::format(
      "cycles   {} on the {} core: {} at {} MHz\n"
      "compute  {} GOPS, GEMM utilisation {}; {} GEMM and {} ALU micro-ops\n"
      "DRAM     {}\n\n{}\n",
      with_commas(counters.cycles()), name(design.core), duration(rates.seconds), design.clock_mhz,
      three_digits(rates.gops), percentage(counters[Counter::GemmOps], rates.issue_slots),
      with_commas(counters[Counter::GemmOps]), with_commas(counters[Counter::AluOps]),
      traffic(counters, rates.seconds), stalls(counters));
}

}  // namespace vtakit
