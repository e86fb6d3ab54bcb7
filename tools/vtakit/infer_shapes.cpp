#include "infer_shapes.hpp"

#include <sstream>

#include "vtakit/isa/error.hpp"
#include "vtakit/support/numbers.hpp"

namespace vtakit::cli {

void shape_flag(Arguments& arguments, network::InputShapes& shapes) {
  const auto add = [&shapes](const std::string& typed) {
    const size_t equals = typed.rfind('=');
    const bool has_name = equals != std::string::npos;
    ops::Shape shape;
    std::istringstream list(has_name ? typed.substr(equals + 1) : typed);
    for (std::string extent; std::getline(list >> std::ws, extent, ',');) {
      shape.push_back(int64_t(parse_number(extent, 1, INT32_MAX)));
    }
    if (!shapes.named.emplace(has_name ? typed.substr(0, equals) : "", shape).second) {
      throw Error("one input is given two shapes");
    }
  };
  arguments.option("--shape", "[INPUT=]1,3,H,W",
                   "Of an input with symbolic axes; repeat it for further inputs", add, true);
}

}  // namespace vtakit::cli
