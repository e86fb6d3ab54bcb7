#include <fmt/format.h>

#include <thread>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/output_flags.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "infer_batch.hpp"
#include "infer_classes.hpp"
#include "infer_shapes.hpp"
#include "infer_text.hpp"
#include "models/models.hpp"
#include "npy_arrays.hpp"
#include "tune_support.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/network/samples.hpp"
#include "vtakit/profile/layers.hpp"

namespace vtakit::cli {
namespace {

class InferCommand {
 public:
  void declare(Arguments& arguments) {
    // Arguments are parsed in the order of these lines, so flags overrule what the model brings.
    arguments.option("MODEL", "FILE", "A quantised ONNX model, or a network from vtakit compile",
                     [this](const std::string& typed) { take_model(typed); });
    arguments.require("MODEL");
    arguments.texts("INPUT", "FILE", input_files_,
                    ".npy, JPEG or PNG files, which go to the model's inputs in turn");
    arguments.require("INPUT");
    const auto add_output = [this](const std::string& typed) {
      announce_file(typed);
      output_files_.push_back(typed);
    };
    arguments.option("-o,--out", "FILE.npy", "Save the output; repeat it for further outputs",
                     add_output, true);
    arguments.text("--labels", "FILE", labels_file_, "Print the best classes, by these names");
    arguments.option(
        "--top", "N", "How many of them [5, or 1 for several samples]",
        [this](const std::string& typed) { top_ = size_t(parse_number(typed, 1, INT32_MAX)); });
    arguments.number("--jobs", jobs_, "Samples to simulate at once", 1, 1024);
    shape_flag(arguments, shapes_);
    arguments.flag("--json", json_, "Print one JSON object");
    arguments.heading("Seeing the first sample");
    output_file_flag(arguments, "--trace", "FILE.json", trace_file_, "Write a trace for Perfetto");
    output_file_flag(arguments, "--report", "FILE.html", report_file_,
                     "Write a page: layers, timeline, stalls, roofline");
    images_.declare(arguments);
    tuning_flags(arguments, tuning_);
    device_flags(arguments, device_);
    arguments.footer("A compiled network brings its own design and target.");
  }

  int run() {
    if (device_.simulation.values == Values::None &&
        (!output_files_.empty() || !labels_file_.empty())) {
      throw Error("--out and --labels need values, and --values none computes none");
    }
    if (top_ && labels_file_.empty()) throw Error("--top needs --labels");
    Device device = open_device(device_);
    if (!trace_file_.empty() || !report_file_.empty()) simulation_of(device);

    show_task("reading");
    std::vector<InputFile> files(input_files_.begin(), input_files_.end());
    if (network_.executable) {
      models::require_no_shapes(shapes_);
    } else {
      show_task("compiling");
      for (const InputFile& file : files) shapes_.of_arrays.push_back(file.array_shape());
      network_ = models::compile(model_file_, device.design(), device.target(), tuning_, shapes_);
    }
    if (output_files_.size() > network_.outputs.size()) {
      throw Error(fmt::format("--out is given {} times, and the model has {}", output_files_.size(),
                              counted(network_.outputs.size(), "output")));
    }
    if (!labels_file_.empty()) labels_ = read_labels(labels_file_, network_.outputs.front());
    const SampleFiles samples(std::move(files), network_, images_);

    show_task("running");
    const BatchResult result = run_batch(device, device_, jobs_, network_, samples);
    show_task("writing");
    write_views(result.profile);
    if (result.fault) std::rethrow_exception(result.fault);
    write_outputs(result);
    json_ ? print_object(result, samples) : print_text(result, samples);
    return kSuccess;
  }

 private:
  void take_model(const std::string& file) {
    model_file_ = file;
    if (auto compiled = models::read_if_compiled(file)) {
      network_ = *std::move(compiled);
      device_.design = network_.executable->design;
      device_.simulation.target = network_.executable->target;
    }
  }

  void write_outputs(const BatchResult& result) const {
    for (size_t i = 0; i < output_files_.size(); ++i) {
      write_file(output_files_[i], [&](std::ostream& out) { write_npy(out, result.outputs[i]); });
    }
    if (!output_files_.empty() && output_files_.size() < result.outputs.size()) {
      fmt::print(stderr, "note: the model has {} outputs; repeat --out to save each\n",
                 result.outputs.size());
    }
  }

  void write_views(const Profile& profile) const {
    if (!trace_file_.empty()) {
      write_file(trace_file_, [&](std::ostream& out) { write_trace(out, profile); });
    }
    if (!report_file_.empty()) {
      const std::string title = std::filesystem::path(model_file_).filename().string();
      write_file(report_file_, [&](std::ostream& out) { write_report(out, profile, title); });
    }
  }

  struct Classified {
    std::string name;
    std::vector<RankedClass> best;
  };

  // Where the model fixes its batch, each sample has a row of scores for each of its slices.
  std::vector<Classified> classify(const BatchResult& result, const SampleFiles& samples) const {
    const network::Terminal& output = network_.outputs.front();
    const int64_t rows = ops::count_values(output.shape) / std::ssize(labels_);
    const int64_t count = rows * int64_t(samples.size());
    const ops::Array scores =
        ops::Array(result.outputs.front()).reshaped({count, std::ssize(labels_)});
    const network::Terminal one_row{.shape{1, std::ssize(labels_)}};
    std::vector<Classified> all;
    for (int64_t row = 0; row < count; ++row) {
      all.push_back({samples.name(size_t(row / rows), row % rows, rows),
                     best_classes(output, sample_of(one_row, scores, row),
                                  top_.value_or(count == 1 ? 5 : 1))});
    }
    return all;
  }

  void print_object(const BatchResult& result, const SampleFiles& samples) const {
    const RunResult& first = result.first_run;
    JsonObject object = to_json(ReplayResult{first.counters, result.best_seconds, first.warnings});
    object.emplace_back("launches", count_launches(network_));
    object.emplace_back("samples", samples.size());
    object.emplace_back("layers", layers_as_json(result.profile));
    if (!labels_.empty())
      object.emplace_back("classes", classes_as_json(classify(result, samples)));
    print_json(object);
  }

  std::vector<JsonObject> classes_as_json(const std::vector<Classified>& all) const {
    std::vector<JsonObject> classes;
    for (const Classified& one : all) {
      std::vector<JsonObject> best;
      for (const auto& [index, score, probability] : one.best) {
        best.push_back({{"index", index},
                        {"label", labels_[index]},
                        {"score", score},
                        {"probability", probability ? JsonOutput(*probability) : JsonOutput()}});
      }
      classes.push_back({{"sample", one.name}, {"best", best}});
    }
    return classes;
  }

  void print_text(const BatchResult& result, const SampleFiles& samples) const {
    if (device_.backend == "board") fmt::print("As the model times them:\n");
    fmt::print("{}\n{}{}\n", layer_table(result.profile), terminals_as_text(network_),
               summary(result.profile.design, result.first_run.counters));
    const size_t launches = count_launches(network_);
    fmt::print("ok       {}; one takes {} launch{}, and {} on the host\n",
               counted(samples.size(), "sample"), launches, launches == 1 ? "" : "es",
               duration(result.best_seconds));
    if (!labels_.empty()) print_classes(classify(result, samples));
    print_diagnostics(result.first_run.warnings);
  }

  void print_classes(const std::vector<Classified>& all) const {
    size_t width = 0;
    for (const Classified& one : all) width = std::max(width, one.name.size());
    fmt::print("\n");
    for (const Classified& one : all) {
      std::string name = printable(one.name);
      for (const auto& [index, score, probability] : one.best) {
        fmt::print("{:{}}  {:>6}  {}\n", std::exchange(name, ""), width,
                   probability ? fmt::format("{:.1f}%", 100 * *probability) : fmt::to_string(score),
                   printable(labels_[index]));
      }
    }
  }

  std::string model_file_;
  std::vector<std::string> input_files_;
  std::vector<std::string> output_files_;
  std::string labels_file_;
  std::string trace_file_;
  std::string report_file_;
  std::optional<size_t> top_;
  size_t jobs_ = std::max(std::thread::hardware_concurrency(), 1U);
  bool json_ = false;
  ImageOptions images_;
  network::InputShapes shapes_;
  ops::Tuning tuning_;
  DeviceOptions device_;

  network::CompiledNetwork network_;
  std::vector<std::string> labels_;
};

const Register kInfer("infer", "Run a network on arrays or images", bind<InferCommand>);

}  // namespace
}  // namespace vtakit::cli
