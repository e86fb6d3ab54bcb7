// Only the header is left to xtensor. Its load_npy needs the type beforehand, takes neither
// big-endian values nor version 3, allocates whatever the shape asks for, and does not notice a
// file that is cut short.

#include "npy_header.hpp"

#include <fmt/core.h>

#if __has_include(<xtensor/io/xnpy.hpp>)
#include <xtensor/io/xnpy.hpp>
#else
#include <xtensor/xnpy.hpp>
#endif

#include "vtakit/isa/error.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit {

NpyHeader NpyHeader::parse(std::string_view dictionary) {
  const auto damaged = [&](std::string_view cause) {
    const std::string_view start = dictionary.substr(0, 100);
    return Error(fmt::format("the .npy header {} does not describe an array of numbers: {}",
                             json_string(start.substr(0, start.find("  "))), cause));
  };
  // Without a shape, xtensor looks at the last character of an empty string.
  if (dictionary.find('(', dictionary.find(':', dictionary.find("'shape'"))) == std::string::npos) {
    throw damaged("no shape");
  }
  NpyHeader header;
  try {
    xt::detail::parse_header(std::string(dictionary), header.type, &header.fortran_order,
                             header.shape);
  } catch (const std::runtime_error& error) {
    throw damaged(error.what());
  }
  return header;
}

void NpyHeader::write(std::ostream& out) const {
  xt::detail::write_header(out, type, fortran_order, shape);
}

}  // namespace vtakit
