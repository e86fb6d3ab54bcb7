#include <cmath>

#include "support/catch.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit {
namespace {

TEST_CASE("JSON is written on one line, in order, whatever its strings hold") {
  const JsonOutput shared = std::vector<std::vector<int8_t>>{{1, -2}, {}};
  const JsonObject object{{"z", UINT64_MAX},      {"text", "a,\n\"b\"\xff"}, {"nan", std::nan("")},
                          {"none", JsonObject()}, {"first", shared},         {"again", shared}};
  CHECK(JsonOutput(object).line() ==
        "{\"z\": 18446744073709551615, \"text\": \"a,\\n\\\"b\\\"\uFFFD\", \"nan\": null, "
        "\"none\": {}, \"first\": [[1, -2], []], \"again\": [[1, -2], []]}");
}

}  // namespace
}  // namespace vtakit
