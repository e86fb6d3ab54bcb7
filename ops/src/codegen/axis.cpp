#include "codegen/axis.hpp"

#include <algorithm>
#include <tuple>

#include "codegen/grid.hpp"
#include "refuse.hpp"

namespace vtakit::ops {

std::vector<Axis::Meeting> Axis::meetings(Span output, Span tap) const {
  std::vector<Meeting> found;
  const int64_t apart = period();
  for (int64_t t = tap.first; t < tap.first + tap.count; ++t) {
    for (int64_t phase = 0; phase < phases; ++phase) {
      const int64_t shift = t * tap_step + offset - phase;
      const int64_t room = (inputs - 1) * input_step - shift;
      if (room < 0) continue;
      const int64_t end = std::min(output.first + output.count, room / output_step + 1);
      int64_t first = std::max(output.first, shift < 0 ? ceil_div(-shift, output_step) : 0);
      const int64_t give_up = std::min(end, first + apart);
      while (first < give_up && (first * output_step + shift) % input_step != 0) ++first;
      if (first >= give_up) continue;
      found.push_back(
          {first, ceil_div(end - first, apart), t, (first * output_step + shift) / input_step});
    }
  }
  std::ranges::sort(found, {}, [](const Meeting& meeting) {
    return std::tie(meeting.output, meeting.count, meeting.tap, meeting.input);
  });
  return found;
}

Span Axis::reach(const std::vector<Meeting>& among) const {
  const int64_t step = advance();
  int64_t first = inputs;
  int64_t last = 0;
  for (const Meeting& meeting : among) {
    first = std::min(first, meeting.input);
    last = std::max(last, meeting.input + (meeting.count - 1) * step);
  }
  return {first, std::max<int64_t>(last - first + 1, 0)};
}

int64_t Axis::widest_reach(int64_t output_count, int64_t tap_count) const {
  const int64_t spread =
      (output_count - 1) * output_step + (tap_count - 1) * std::abs(tap_step) + phases - 1;
  return std::min(inputs, spread / input_step + 1);
}

int64_t count_taps(const std::map<size_t, Axis>& windows) {
  int64_t taps = 1;
  for (const auto& [at, axis] : windows) taps *= axis.taps;
  return taps;
}

int64_t per_axis(std::string_view what, const Shape& list, size_t i, size_t axes, int64_t least) {
  if (list.size() != 1 && list.size() != axes) {
    refuse("{} is {}; it needs one value, or one for each of {} spatial axes", what,
           to_string(list), axes);
  }
  const int64_t value = list[list.size() == 1 ? 0 : i];
  require_within(what, value, least, INT16_MAX);
  return value;
}

}  // namespace vtakit::ops
