// Fills profile/report/page.html. Only the timeline needs the script.

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "rates.hpp"
#include "report_assets.hpp"
#include "roofline.hpp"
#include "vtakit/isa/disassemble.hpp"
#include "vtakit/profile/layers.hpp"
#include "vtakit/runtime/critical_path.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit {
namespace {

std::string as_html(std::string_view text) {
  std::string html;
  for (const char c : text) {
    c == '&'   ? html += "&amp;"
    : c == '<' ? html += "&lt;"
    : c == '"' ? html += "&quot;"
               : html += c;
  }
  return html;
}

// "load inp" has the style "load-inp".
std::string style_of(std::string_view label) {
  std::string style(label);
  std::ranges::replace(style, ' ', '-');
  return style;
}

std::string key_of(std::string_view label) {
  return fmt::format(R"(<span class="key"><i style="background:var(--{});"></i>{}</span>)",
                     style_of(label), label);
}

// One part of a stacked bar.
std::string segment(std::string_view label, uint64_t cycles, uint64_t total) {
  if (cycles == 0) return {};
  return fmt::format(
      R"(<span class="{0}" style="flex-grow:{1};background:var(--{0});" title="{2}: {3}, {4}">{5}</span>)",
      style_of(label), cycles, label, counted(cycles, "cycle"), percentage(cycles, total),
      8 * cycles >= total ? percentage(cycles, total) : "");
}

class Report {
 public:
  explicit Report(const Profile& profile)
      : profile_(profile), codec_(profile.design.config), path_(critical_path(profile)) {
    // Loops unroll into instructions that differ only in dram_base: each pattern is written once.
    std::map<std::array<uint64_t, 2>, size_t> by_bits;
    std::map<std::string, size_t> by_text;
    for (const Retirement& one : profile.retirements) {
      const Effort effort = effort_of(codec_, one.bits);
      (effort.work == Work::Store ? bytes_written_ : bytes_read_) += effort.bytes;
      RawInstruction bits = one.bits;
      if (effort.bytes != 0) kFixedSlot<Field::DramBase>.set(bits, 0);
      const auto [known, is_new] = by_bits.try_emplace(bits.words);
      if (is_new) {
        const std::string text = disassemble(codec_, bits, effort.bytes != 0 ? "*" : "");
        known->second = by_text.try_emplace(text, patterns_.size()).first->second;
        if (known->second == patterns_.size()) patterns_.push_back({text, effort, one.module});
      }
      pattern_of_.push_back(known->second);
    }
  }

  std::string page(std::string_view title) const {
    return fmt::format(
        fmt::runtime(report::kPage), fmt::arg("title", as_html(title)),
        fmt::arg("style", report::kStyle), fmt::arg("script", report::kScript),
        fmt::arg("design", design()), fmt::arg("figures", figures()),
        fmt::arg("verdict", verdict()), fmt::arg("legend", legend()), fmt::arg("stalls", stalls()),
        fmt::arg("shares", shares()), fmt::arg("roofline", draw_roofline(profile_, bytes_read_)),
        fmt::arg("layers", layers()), fmt::arg("heaviest", heaviest()), fmt::arg("data", data()));
  }

 private:
  struct Pattern {
    std::string text;
    Effort effort;
    Module module;
  };

  uint64_t path_cycles() const {
    return path_.empty() ? 0 : path_.back().end - path_.front().begin;
  }
  bool has_counters() const { return profile_.counters.cycles() != 0; }

  std::string design() const {
    const Design& design = profile_.design;
    return fmt::format("{} core · {}×{} · {}-bit bus · memory latency {} · {} MHz",
                       name(design.core), design.config.batch(), design.config.block(),
                       design.bus_bits, design.memory_latency, design.clock_mhz);
  }

  std::string figures() const {
    std::string html;
    const auto add = [&](std::string_view value, std::string_view label) {
      html += fmt::format("<div><b>{}</b>{}</div>", value, label);
    };
    if (has_counters()) {
      const Rates rates(profile_.design, profile_.counters);
      add(with_commas(profile_.counters.cycles()), "cycles");
      add(duration(rates.seconds), "time");
      add(three_digits(rates.gops), "GOPS");
      add(percentage(profile_.counters[Counter::GemmOps], rates.issue_slots), "GEMM utilisation");
    }
    add(byte_size(double(bytes_read_)), "read");
    add(byte_size(double(bytes_written_)), "written");
    add(with_commas(profile_.retirements.size()), "instructions");
    return html;
  }

  std::string verdict() const {
    if (!has_counters() && !path_.empty()) {
      return "<b>A fault stopped this run.</b> The page shows the instructions that had retired.";
    }
    std::string text = bottleneck(profile_, path_);
    return "<b>" + text.insert(std::min(text.find(". "), text.size() - 1) + 1, "</b>");
  }

  std::string legend() const {
    std::array<bool, kWorkNames.size()> occurs{};
    for (const Pattern& pattern : patterns_) occurs[size_t(pattern.effort.work)] = true;
    for (const Stretch& stretch : path_) occurs[size_t(stretch.work)] = true;
    std::string html;
    for (size_t i = 0; i < occurs.size(); ++i) html += occurs[i] ? key_of(kWorkNames[i]) : "";
    return html;
  }

  std::string layers() const {
    if (profile_.layers.empty()) return {};
    const std::vector<LayerRow> rows = layer_rows(profile_, path_);
    std::string html = R"(<section id="layers"><h2>Layers</h2><div class="scrolls"><table><tr>)";
    for (const std::string& heading : rows.front()) html += fmt::format("<th>{}</th>", heading);
    for (size_t layer = 0; layer < profile_.layers.size(); ++layer) {
      const LayerRow& row = rows[layer + 1];
      html += fmt::format(R"(</tr><tr><td><button data-layer="{}">{}</button></td>)", layer,
                          as_html(row.front()));
      for (const std::string& cell : std::span(row).subspan(1)) {
        html += fmt::format("<td>{}</td>", as_html(cell));
      }
    }
    return html + "</tr></table></div></section>";
  }

  std::string stalls() const {
    if (!has_counters()) return R"(<p class="note">There are no counters to show.</p>)";
    constexpr std::array kActivities{"busy", "token wait", "memory wait"};
    const Counters& counters = profile_.counters;
    std::string html = R"(<div class="bars">)";
    for (const Module module : kModules) {
      html += fmt::format(R"(<span>{}</span><div class="bar">)", name(module));
      for (const Activity activity : {Activity::Busy, Activity::MemoryWait, Activity::TokenWait}) {
        html += segment(kActivities[size_t(activity)], counters.cycles(module, activity),
                        counters.cycles());
      }
      html += segment("idle", counters.idle_cycles(module), counters.cycles()) + "</div>";
    }
    html += R"(</div><p class="legend">)";
    for (const char* label : {"busy", "memory wait", "token wait", "idle"}) html += key_of(label);
    return html + "</p>";
  }

  std::string shares() const {
    std::array<uint64_t, kWorkNames.size()> cycles{};
    for (const Stretch& stretch : path_)
      cycles[size_t(stretch.work)] += stretch.end - stretch.begin;
    std::string bar;
    std::string keys;
    for (size_t i = 0; i < cycles.size(); ++i) {
      bar += segment(kWorkNames[i], cycles[i], path_cycles());
      if (2000 * cycles[i] <= path_cycles()) continue;  // It would read 0.0%.
      keys += fmt::format("<span>{} {}</span>", key_of(kWorkNames[i]),
                          percentage(cycles[i], path_cycles()));
    }
    return fmt::format(R"(<div class="bar">{}</div><p class="legend">{}</p>)", bar, keys);
  }

  std::string heaviest() const {
    constexpr size_t kRows = 8;
    struct Row {
      uint64_t cycles = 0;
      uint64_t count = 0;
      size_t first = 0;
    };
    std::vector<Row> rows(patterns_.size());
    for (const Stretch& stretch : path_) {
      if (stretch.work == Work::Fetch) continue;
      Row& row = rows[pattern_of_[stretch.instruction]];
      if (row.count++ == 0) row.first = stretch.instruction;
      row.cycles += stretch.end - stretch.begin;
    }
    std::ranges::stable_sort(rows, std::greater(), &Row::cycles);
    std::string html;
    for (const Row& row : std::span(rows).first(std::min(kRows, rows.size()))) {
      if (row.count == 0) break;
      const Pattern& pattern = patterns_[pattern_of_[row.first]];
      html += fmt::format(R"(<tr><td>{}</td><td>{}</td><td>{}</td><td><button data-show="{}">)"
                          R"(<i style="background:var(--{});"></i>{}</button></td></tr>)",
                          percentage(row.cycles, path_cycles()), with_commas(row.cycles),
                          with_commas(row.count), row.first, style_of(name(pattern.effort.work)),
                          row.count == 1 ? disassemble(codec_, profile_.retirements[row.first].bits)
                                         : pattern.text);
    }
    return html;
  }

  // Flat rows of numbers, which timeline.js names.
  std::string data() const {
    auto patterns = nlohmann::json::array();
    for (const auto& [text, effort, module] : patterns_) {
      patterns.push_back({text, effort.work, module, effort.bytes, effort.micro_ops});
    }
    std::vector<uint64_t> instructions;
    for (size_t i = 0; i < profile_.retirements.size(); ++i) {
      const Retirement& one = profile_.retirements[i];
      const uint32_t dram =
          patterns_[pattern_of_[i]].effort.bytes != 0 ? transfer_of(one.bits).dram_base : 0;
      instructions.insert(instructions.end(), {pattern_of_[i], dram, one.launch, one.index,
                                               one.start, one.end - one.start});
    }
    std::vector<uint64_t> tokens;
    for (const auto& [giver, taker] : handovers(profile_))
      tokens.insert(tokens.end(), {giver, taker});
    std::vector<uint64_t> path;
    for (const auto& [instruction, work, begin, end] : path_) {
      path.insert(path.end(), {instruction, uint64_t(work), end - begin});
    }
    // The script takes the layers' names from their table, so that no user's text stands here.
    std::vector<uint64_t> spans;
    for (const auto& [layer, begin, end] : layer_spans(profile_)) {
      spans.insert(spans.end(), {layer, begin, end});
    }
    const nlohmann::json data{{"origin", path_.empty() ? 0 : path_.front().begin},
                              {"works", kWorkNames},
                              {"modules", kModuleNames},
                              {"patterns", std::move(patterns)},
                              {"instructions", instructions},
                              {"tokens", tokens},
                              {"path", path},
                              {"spans", spans},
                              {"layers", layer_of_each_instruction(profile_)}};
    return data.dump();
  }

  const Profile& profile_;
  Codec codec_;
  std::vector<Stretch> path_;
  std::vector<Pattern> patterns_;
  std::vector<size_t> pattern_of_;  // For each instruction.
  uint64_t bytes_read_ = 0;
  uint64_t bytes_written_ = 0;
};

}  // namespace

void write_report(std::ostream& out, const Profile& profile, std::string_view title) {
  out << Report(profile).page(title);
}

// A frame keeps the page's styles and names from its host and from other reports.
void write_report_fragment(std::ostream& out, const Profile& profile, std::string_view title) {
  out << R"(<iframe style="width:100%;height:1100px;border:0" title=")" << as_html(title)
      << R"(" srcdoc=")" << as_html(Report(profile).page(title)) << R"("></iframe>)";
}

}  // namespace vtakit
