// Cases on disk.

#include <fmt/core.h>

#include <ostream>
#include <set>

#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/case.hpp"
#include "vtakit/support/file_ledger.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestCaseJson = 64 << 20;
constexpr std::array<std::pair<std::string_view, uint32_t Bases::*>, 5> kBases{
    {{"uop", &Bases::uop},
     {"wgt", &Bases::wgt},
     {"inp", &Bases::inp},
     {"acc", &Bases::acc},
     {"out", &Bases::out}}};

uint32_t word(const JsonInput& value) { return uint32_t(value.integer(0, UINT32_MAX)); }

// `folder` is canonical.
Blob read_blob(const JsonInput& entry, const fs::path& folder) {
  entry.allow_keys({"address", "file"});
  const JsonInput name = entry["file"];
  std::error_code error;
  const fs::path file = fs::weakly_canonical(folder / name.text(), error);
  const fs::path inside = file.lexically_relative(folder);
  if (error || inside.empty() || *inside.begin() == ".." || fs::path(name.text()).is_absolute()) {
    name.refuse(
        fmt::format("is {}, which is not inside the case's folder", json_string(name.text())));
  }
  if (!fs::is_regular_file(file, error)) {
    name.refuse(fmt::format("is {}, but there is no such file", json_string(name.text())));
  }
  return Blob::from_file(word(entry["address"]), file);
}

Case::Run read_run(const JsonInput& entry, const fs::path& folder) {
  entry.allow_keys({"write", "base", "instructions", "expect", "wait"});
  Case::Run run;
  for (const auto& [key, blobs] :
       {std::pair{"write", &run.write}, std::pair{"expect", &run.expect}}) {
    const auto list = entry.find(key);
    if (!list) continue;
    for (const JsonInput& item : list->items()) blobs->push_back(read_blob(item, folder));
  }
  if (const auto base = entry.find("base")) {
    base->allow_keys({"uop", "wgt", "inp", "acc", "out"});
    for (const auto& [key, member] : kBases) {
      if (const auto value = base->find(key)) run.base.*member = word(*value);
    }
  }
  const JsonInput instructions = entry["instructions"];
  instructions.allow_keys({"address", "count"});
  run.instructions = {word(instructions["address"]), word(instructions["count"])};
  if (const auto wait = entry.find("wait")) run.wait = wait->boolean();
  return run;
}

// Writes blobs under safe, distinct names.
class BlobWriter {
 public:
  explicit BlobWriter(fs::path folder) : folder_(std::move(folder)) {}

  JsonOutput list(const std::vector<Blob>& blobs) {
    std::vector<JsonObject> entries;
    for (const Blob& blob : blobs) {
      const std::string file = name_for(blob);
      write_file(folder_ / file, [&](std::ostream& out) {
        blob.for_each_piece([&](uint64_t, std::span<const std::byte> piece) {
          out.write(reinterpret_cast<const char*>(piece.data()), std::streamsize(piece.size()));
        });
      });
      entries.push_back({{"address", blob.address()}, {"file", file}});
    }
    return entries;
  }

 private:
  std::string name_for(const Blob& blob) {
    std::string stem = blob.name().substr(0, 64);
    if (stem.ends_with(".bin")) stem.resize(stem.size() - 4);
    const bool plain =
        stem.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
    if (!plain || stem.empty() || stem[0] == '.') stem = "data";
    std::string name = stem + ".bin";
    for (size_t n = taken_.size(); !taken_.insert(name).second; ++n)
      name = fmt::format("{}-{}.bin", stem, n);
    return name;
  }

  fs::path folder_;
  std::set<std::string> taken_;
};

void write_into(const Case& recorded, const fs::path& folder) {
  BlobWriter writer(folder);
  std::vector<JsonOutput> runs;
  for (const Case::Run& run : recorded.runs) {
    JsonObject bases;
    for (const auto& [key, member] : kBases) bases.emplace_back(key, run.base.*member);
    const auto [address, count] = run.instructions;
    JsonObject entry{{"write", writer.list(run.write)},
                     {"base", bases},
                     {"instructions", JsonObject{{"address", address}, {"count", count}}},
                     {"expect", writer.list(run.expect)}};
    if (!run.wait) entry.emplace_back("wait", false);
    runs.emplace_back(std::move(entry));
  }
  const JsonObject top{{"format", Case::kFormat},
                       {"config", config_object(recorded.config)},
                       {"runs", std::move(runs)}};
  write_file(folder / "case.json", JsonOutput(top).indented());
}

}  // namespace

Case read_case(const fs::path& path) {
  note_input(path);
  std::error_code error;
  const fs::path file = fs::is_directory(path, error) ? path / "case.json" : path;
  if (fs::exists(file, error) && !fs::is_regular_file(file, error)) {
    throw Error(fmt::format("{} is not a regular file", file.string()));
  }
  return parse_file(file, kLargestCaseJson, [&](std::string_view text) {
    const JsonInput top = JsonInput::parse(text);
    if (const int64_t format = top["format"].integer(0, INT32_MAX); format != Case::kFormat) {
      throw Error(fmt::format("the format is version {}, and this vtakit reads version {}", format,
                              Case::kFormat));
    }
    Case result{parse_config(top["config"]), {}};
    const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
    for (const JsonInput& run : top["runs"].items()) result.runs.push_back(read_run(run, folder));
    result.validate();
    require_within_limits(result);
    const bool is_old = parse_hardware_version(top["config"]) == HardwareVersion::V0_0_1;
    return is_old ? upgrade_case(result) : result;
  });
}

void write_case(const Case& recorded, const fs::path& folder) {
  recorded.validate();
  write_folder(folder, [&](const fs::path& draft) { write_into(recorded, draft); });
}

}  // namespace vtakit
