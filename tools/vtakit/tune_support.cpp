#include "tune_support.hpp"

#include <fmt/core.h>

#include "cli/progress.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::cli {

void tuning_flags(Arguments& arguments, ops::Tuning& tuning) {
  arguments.heading("Tuning");
  arguments.number("--trials", tuning.trials,
                   "Schedules to measure; 0 takes the predictor's first");
  const auto path = [&](const char* name, const char* shown, std::filesystem::path& value,
                        std::string help) {
    if (!value.empty()) help += fmt::format(" [{}]", value.string());
    arguments.option(name, shown, help, [&value](const std::string& typed) { value = typed; });
  };
  path("--cache", "FOLDER", tuning.cache, "Where to look for winners, and keep them");
  path("--predictor", "FILE", tuning.predictor,
       "A network from tune --fit, to correct the ranking");
  tuning.progress = show_stage;
}

ops::Workload read_workload(const std::filesystem::path& path) {
  constexpr uint64_t kLargestFile = 1 << 20;
  return parse_file(path, kLargestFile, ops::parse_workload);
}

}  // namespace vtakit::cli
