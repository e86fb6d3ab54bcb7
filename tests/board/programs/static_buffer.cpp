// static_buffer ROOT leaves a buffer, and with it the board, to a static object that is older than
// XRT's own.

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/linux_board.hpp"

namespace {

vtakit::Buffer buffer;

}  // namespace

int main(int /*argc*/, char** argv) {
  buffer = vtakit::Device(vtakit::open_board({}, {.root = argv[1]})).allocate(1);
}
