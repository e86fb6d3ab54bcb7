#include <vtakit/isa/builder.hpp>
#include <vtakit/runtime/backends.hpp>

int main() {
  using namespace vtakit;
  Device device = open_device();
  const Buffer data = device.upload(std::vector<int8_t>(16, 6));
  Builder b(device.config());
  b.load(Memory::Acc8Bit, 0, {data.address()});
  b.alu(AluOp::Mul, Range{0}, Immediate{7});
  b.store({data.address()}, 0);
  device.run(b.finish());
  return data.read<int8_t>() == std::vector<int8_t>(16, 42) ? 0 : 1;
}
