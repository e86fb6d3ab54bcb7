#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "arithmetic/range.hpp"
#include "codegen/contraction.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {

/// How the host cuts a wide result down, once it has seen how many bits the values use.
struct Narrowing {
  DType type;
  Rounding rounding;
};

/// The state behind a Chain, and what an operator needs from it: where its operands lie in the
/// layouts that it wants, room for its result, and a place for its instructions.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  /// Undoes what was added to a tensor's graph during its life, if an exception ends that.
  class Attempt {
   public:
    explicit Attempt(const Tensor& tensor);
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt();

   private:
    Graph& graph_;
    size_t first_change_;
    int exceptions_;
  };

  Graph(Device* device, const Hardware& hardware, Tuning tuning, bool is_for_one_call = false);

  static Graph& of(const Tensor& tensor) { return *tensor.graph_; }
  /// The same values under another shape.
  static Tensor reshaped(Tensor tensor, Shape shape);

  const Hardware& hardware() const { return hardware_; }
  const Config& config() const { return hardware_.config(); }
  const std::deque<Contraction>& contractions() const { return contractions_; }
  const std::vector<Choice>& choices() const { return choices_; }
  bool is_for_one_call() const { return is_for_one_call_; }

  Tensor input(DType type, const Shape& shape, std::optional<Interval> bounds = {});
  Tensor constant(const View& values);
  /// A constant that stays in the caller's memory.
  Tensor borrow(const View& values);
  /// A weight tile that copies lane j to every lane, or without j each lane to itself.
  Grid selector(std::optional<int64_t> lane = {});

  /// The mantissas that a tensor can hold, and the real values.
  Interval bounds(const Tensor& tensor) const;
  Range range(const Tensor& tensor) const;
  /// Says what a result will hold. A typical value of 0 stands for no guess.
  void describe(const Tensor& result, const Range& range, std::optional<Narrowing> on_read = {});
  /// Bounds a constant by its values.
  void look_at(const Tensor& tensor);
  /// Bounds an input that has no bounds yet, unless the values that it holds lie outside.
  void assume(const Tensor& tensor, Interval likely);
  /// Has each run check a tensor's values on the host. `check` throws Error.
  void check_after_run(const Tensor& tensor, std::function<void(const Array&)> check);

  /// The blocking under which a result of the device can be read where it lies.
  std::optional<Blocking> blocking_of(const Tensor& tensor) const;
  /// Where a tensor lies in this layout. The host packs an input for each layout that is asked
  /// for; a result in another layout than its own goes through the host, between two launches.
  Stored place(const Tensor& tensor, const Layout& layout);
  /// A new tensor that the device will write, after everything placed so far.
  std::pair<Tensor, Stored> result(DType type, const Shape& shape, const Layout& layout);
  void on_device(std::function<void(Emitter&)> emit);
  /// The same for a contraction, under the schedule that the tuner picks.
  void contract(const Contraction& contraction);
  /// A new tensor of the same format, into which the host moves the values of another, and zeros.
  Tensor on_host(const Tensor& from, const Shape& shape, std::function<Array(const View&)> make);
  /// The same values under a type that holds them.
  Tensor converted(const Tensor& from, DType type);

  void write(const Tensor& input, const View& values);
  Array read(const Tensor& tensor) const;
  FixedArray read_fixed(const Tensor& tensor) const;
  void prepare();
  RunResult run();
  std::vector<Program> programs();
  std::vector<const Buffer*> buffers(const Tensor* tensor) const;

 private:
  struct Copy {
    Layout layout;
    Buffer buffer;
    uint32_t address = 0;
  };
  struct Value {
    enum Source : uint8_t { User, Host, Device } source;
    DType type;
    Shape shape;
    size_t stage = 0;            // In which it is made.
    std::deque<Copy> copies;     // The device writes the first.
    std::optional<Array> plain;  // What was written while there was no copy to hold it.
    std::optional<View> borrowed;
    uint64_t version = 0;  // 0 until it has values.

    bool is_constant = false;
    std::optional<Interval> bounds;
    double typical = 0;                // Of the mantissas, or 0 for no guess.
    std::optional<size_t> moved_from;  // By the host. That value's bounds then serve.
    std::optional<Narrowing> on_read;
  };
  struct Check {
    size_t of;
    std::function<void(const Array&)> check;
  };
  struct HostStep {
    size_t from;
    std::function<void(const Array&)> use;
    uint64_t version = 0;  // Of what it last used.
  };
  // Work for the host, and then one launch.
  struct Stage {
    std::vector<HostStep> host_steps;
    std::vector<std::function<void(Emitter&)>> device_steps;
    std::optional<Program> program;
    std::optional<LoadedProgram> loaded;
  };

  size_t index_of(const Tensor& tensor) const;
  size_t origin_of(const Tensor& tensor) const;
  void on_failure(std::function<void()> undo);
  void set_bounds(Value& value, Interval bounds);
  Tensor add_host_value(const Tensor& from, DType type, const Shape& shape,
                        std::function<Array(const View&)> make);
  Tensor add_value(Value::Source source, DType type, const Shape& shape);
  Copy& add_copy(Value& value, const Layout& layout);
  void add_host_step(size_t from, std::function<void(const Array&)> use);
  void fill(const Copy& copy, const View& values) const;
  void assign(Value& value, const View& values);
  Interval extremes_of(const Value& value) const;
  Array fetch(const Value& value, const Shape& shape) const;
  const Program& program(Stage& stage) const;

  Device* device_;
  Hardware hardware_;
  Tuning tuning_;
  bool is_for_one_call_;
  std::deque<Value> values_;
  std::deque<Stage> stages_{1};
  std::deque<Contraction> contractions_;
  std::vector<Choice> choices_;
  std::map<std::optional<int64_t>, Grid> selectors_;
  uint64_t imaginary_bytes_ = 0;  // Handed out so far, without a device.
  std::vector<Check> checks_;
  bool last_run_failed_ = false;

  int attempts_ = 0;  // That are under way.
  std::vector<std::function<void()>> undo_;
};

}  // namespace vtakit::ops
