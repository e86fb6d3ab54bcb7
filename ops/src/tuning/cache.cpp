#include "tuning/cache.hpp"

#include <set>

#include "refuse.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/ops/array.hpp"
#include "vtakit/support/file_ledger.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::ops {
namespace {

constexpr int kCacheFormat = 2;
constexpr uint64_t kLargestEntry = 1 << 16;

// The format is in the name too, so that two versions of vtakit can share a folder.
std::filesystem::path entry_of(const std::filesystem::path& folder, const CacheKey& key,
                               int format) {
  const std::string text = format == 1 ? key.problem : key.problem + " " + key.backend;
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a, which unlike std::hash is the same everywhere.
  for (const char letter : text) hash = (hash ^ uint8_t(letter)) * 0x100000001b3;
  return folder / fmt::format("v{}-{:016x}.json", format, hash);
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

std::string stored_backend(const JsonInput& entry, int format) {
  if (format == 1) return std::string(entry["on_device"].boolean() ? kUnknownDevice : kModel);
  return std::string(entry["backend"].text());
}

// Of an entry for this back end: its problem, and its winner.
std::optional<std::pair<std::string, Winner>> read_entry(const std::filesystem::path& file,
                                                         std::string_view backend, int format) {
  spare_own_file(file);
  try {
    const JsonInput entry = JsonInput::parse(read_own_file(file, kLargestEntry));
    entry["format"].integer(format, format);
    if (stored_backend(entry, format) != backend) return std::nullopt;
    Winner winner{.cycles = uint64_t(entry["cycles"].integer(0, INT64_MAX)),
                  .trials = size_t(entry["trials"].integer(1, INT32_MAX))};
    winner.schedule.columns_outside = entry["columns_outside"].boolean();
    for_each_number(winner.schedule, [&](std::string_view name, int64_t& number) {
      number = entry[name].integer(1, INT32_MAX);
    });
    return std::pair(entry["problem"].text(), winner);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A problem's text ends in a list of numbers, of which 2 to 4 give the size of the epilogue's code
// and 5 its cost. This leaves out those from `first` to 5.
std::string without_epilogue(std::string_view problem, int first) {
  const size_t list = std::min(problem.find('['), problem.size());
  std::string kept(problem.substr(0, list));
  int number = 0;
  for (const char letter : problem.substr(list)) {
    number += letter == ',' ? 1 : 0;
    if (number < first || number > 5) kept += letter;
  }
  return kept;
}

// What is now the target "unextended" was "vtakit" then.
CacheKey as_in_format_1(CacheKey key) {
  constexpr std::string_view kNow = " on unextended ";
  if (const size_t at = key.problem.find(kNow); at != std::string::npos) {
    key.problem.replace(at, kNow.size(), " on vtakit ");
  }
  return key;
}

// Since format 1, some epilogues are costed differently, and some have other code. Then the old
// schedule is still known, but nothing has measured it.
std::optional<Winner> find_with_older_epilogue(const std::filesystem::path& folder,
                                               const CacheKey& key) {
  std::set<std::filesystem::path> files;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder, error)) {
    if (file.path().filename().string().starts_with("v1-")) files.insert(file);
  }
  std::optional<Winner> unmeasured;
  for (const std::filesystem::path& file : files) {
    const auto entry = read_entry(file, key.backend, 1);
    if (!entry || without_epilogue(entry->first, 2) != without_epilogue(key.problem, 2)) continue;
    if (without_epilogue(entry->first, 5) == without_epilogue(key.problem, 5)) return entry->second;
    unmeasured = {entry->second.schedule};
  }
  return unmeasured;
}

}  // namespace

std::optional<Winner> find_winner(const std::filesystem::path& folder, const CacheKey& key) {
  const CacheKey older = as_in_format_1(key);
  for (const auto& [format, own] : {std::pair(kCacheFormat, key), {1, older}}) {
    const auto entry = read_entry(entry_of(folder, own, format), own.backend, format);
    if (entry && entry->first == own.problem) return entry->second;
  }
  return find_with_older_epilogue(folder, older);
}

void keep_winner(const std::filesystem::path& folder, const CacheKey& key, const Winner& winner) {
  JsonObject entry{{"format", kCacheFormat},  {"problem", key.problem},
                   {"backend", key.backend},  {"cycles", winner.cycles},
                   {"trials", winner.trials}, {"columns_outside", winner.schedule.columns_outside}};
  for_each_number(winner.schedule,
                  [&](std::string_view name, int64_t number) { entry.emplace_back(name, number); });
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) refuse("cannot make the cache folder {}: {}", folder.string(), error.message());
  write_file(entry_of(folder, key, kCacheFormat), JsonOutput(entry).indented());
}

}  // namespace vtakit::ops
