#include "cache.hpp"

#include "refuse.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/json.hpp"
#include "vtakit/ops/array.hpp"

namespace vtakit::ops {
namespace {

constexpr int kCacheFormat = 1;
constexpr uint64_t kLargestEntry = 1 << 16;

// The format is in the name too, so that two versions of vtakit can share a folder.
std::filesystem::path entry_of(const std::filesystem::path& folder, const std::string& problem) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a, which unlike std::hash is the same everywhere.
  for (const char letter : problem) hash = (hash ^ uint8_t(letter)) * 0x100000001b3;
  return folder / fmt::format("v{}-{:016x}.json", kCacheFormat, hash);
}

// Calls visit(key, number) for the numbers of a Schedule, const or not.
void for_each_number(auto& schedule, const auto& visit) {
  visit("groups", schedule.groups);
  visit("rows", schedule.rows);
  visit("columns", schedule.columns);
  visit("depth", schedule.depth);
  for (size_t i = 0; i < 3; ++i) visit(fmt::format("outputs_{}", "dhw"[i]), schedule.outputs[i]);
  for (size_t i = 0; i < 3; ++i) visit(fmt::format("taps_{}", "dhw"[i]), schedule.taps[i]);
  visit("input_slots", schedule.input_slots);
  visit("weight_slots", schedule.weight_slots);
  visit("sum_slots", schedule.sum_slots);
}

}  // namespace

std::optional<Winner> find_winner(const std::filesystem::path& folder, const std::string& problem) {
  try {
    const JsonInput entry = JsonInput::parse(read_file(entry_of(folder, problem), kLargestEntry));
    entry["format"].integer(kCacheFormat, kCacheFormat);
    if (entry["problem"].text() != problem) return std::nullopt;
    Winner winner{.cycles = uint64_t(entry["cycles"].integer(0, INT64_MAX)),
                  .trials = size_t(entry["trials"].integer(1, INT32_MAX)),
                  .on_device = entry["on_device"].boolean()};
    winner.schedule.columns_outside = entry["columns_outside"].boolean();
    for_each_number(winner.schedule, [&](std::string_view key, int64_t& number) {
      number = entry[key].integer(1, INT32_MAX);
    });
    return winner;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void keep_winner(const std::filesystem::path& folder, const std::string& problem,
                 const Winner& winner) {
  std::string text = fmt::format(
      "{{\"format\": {},\n \"problem\": {},\n \"cycles\": {}, \"trials\": {}, \"on_device\": {},\n "
      "\"columns_outside\": {}",
      kCacheFormat, json_string(problem), winner.cycles, winner.trials, winner.on_device,
      winner.schedule.columns_outside);
  for_each_number(winner.schedule, [&](std::string_view key, int64_t number) {
    text += fmt::format(", \"{}\": {}", key, number);
  });
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) refuse("cannot make the cache folder {}: {}", folder.string(), error.message());
  write_file(entry_of(folder, problem), text + "}\n");
}

}  // namespace vtakit::ops
