#include "roofline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "rates.hpp"
#include "vtakit/isa/timing.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit {
namespace {

// Whole decades around a range of values, laid between two coordinates.
struct Axis {
  Axis(double least, double most, double from_pixel, double to_pixel)
      : first(int(std::floor(std::log10(least)))),
        last(int(std::ceil(std::log10(most)))),
        from(from_pixel),
        to(to_pixel) {}

  double operator()(double value) const {
    return from + (to - from) * (std::log10(value) - first) / (last - first);
  }

  int first;
  int last;
  double from;
  double to;
};

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (int decade = x.first; decade <= x.last; ++decade) {
    svg += fmt::format(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/>)"
                       R"(<text x="{0:.1f}" y="{1}" dy="16" text-anchor="middle">{3:g}</text>)",
                       x(std::pow(10, decade)), y.from, y.to, std::pow(10, decade));
  }
  for (int decade = y.first; decade <= y.last; ++decade) {
    svg += fmt::format(R"(<path class="grid" d="M{1} {0:.1f}H{2}"/>)"
                       R"(<text x="{1}" y="{0:.1f}" dx="-6" dy="4" text-anchor="end">{3:g}</text>)",
                       y(std::pow(10, decade)), x.from, x.to, std::pow(10, decade));
  }
  return svg;
}

}  // namespace

std::string draw_roofline(const Profile& profile, uint64_t bytes_read) {
  const Rates rates(profile.design, profile.counters);
  if (rates.operations == 0 || bytes_read == 0) {
    return "<p class=\"note\">A roofline needs a finished run that reads and multiplies.</p>";
  }
  const double bandwidth =
      timing::tensor_read_ports(profile.design) * profile.design.bus_bits * rates.hertz / 8e9;
  const double ridge = rates.peak_gops / bandwidth;
  const double intensity = rates.operations / double(bytes_read);
  const double roof = std::min(rates.peak_gops, intensity * bandwidth);
  const Axis x(std::min(intensity / 2, ridge / 8), std::max(intensity, ridge) * 3, 52, 424);
  const Axis y(std::min(rates.gops / 2, std::pow(10, x.first) * bandwidth * 2),
               rates.peak_gops * 1.6, 186, 8);
  const double left = std::max(std::pow(10, x.first), std::pow(10, y.first) / bandwidth);

  std::string svg =
      R"(<svg class="roofline" viewBox="0 0 440 226" role="img" aria-label="Roofline">)";
  svg += grid(x, y);
  svg += R"svg(<text x="238" y="222" text-anchor="middle">operations per byte read</text>)svg"
         R"svg(<text transform="translate(11 97) rotate(-90)" text-anchor="middle">GOPS</text>)svg";
  svg += fmt::format(R"(<path class="roof" d="M{:.1f} {:.1f}L{:.1f} {:.1f}H{}"/>)", x(left),
                     y(left * bandwidth), x(ridge), y(rates.peak_gops), x.to);
  svg += fmt::format(R"(<text x="{}" y="{:.1f}" dx="-4" dy="-7" text-anchor="end">{} GOPS</text>)",
                     x.to, y(rates.peak_gops), three_digits(rates.peak_gops));
  svg += fmt::format(
      R"(<path class="gap" d="M{0:.1f} {1:.1f}V{2:.1f}"/>)"
      R"(<circle cx="{0:.1f}" cy="{2:.1f}" r="5"/>)"
      R"(<text class="point" x="{0:.1f}" y="{2:.1f}" dx="8" dy="15">this run</text></svg>)",
      x(intensity), y(roof), y(rates.gops));
  return svg +
         fmt::format(R"(<p class="note">{} operations per byte, with {}/s to read, allow {} GOPS. )"
                     "The run reaches {:.0f}% of that.</p>",
                     three_digits(intensity), byte_size(bandwidth * 1e9), three_digits(roof),
                     100 * rates.gops / roof);
}

}  // namespace vtakit
