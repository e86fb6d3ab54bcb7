// For each "matmul" or "conv" on standard input, makes that call of benchmark.py from C++, and
// prints its CPU seconds and its cycles.

#include <ctime>
#include <iostream>

#include "vtakit/ops/operators.hpp"
#include "vtakit/runtime/backends.hpp"

int main() {
  using namespace vtakit::ops;
  const auto ones = [](const Shape& shape) {
    Array array(DType::Int8, shape);
    std::ranges::fill(array.values<int8_t>(), 1);
    return array;
  };
  vtakit::Device device = vtakit::open_device();
  const Array matrix = ones({1024, 1024});
  const Array images = ones({4, 64, 56, 56});
  const Array kernels = ones({64, 64, 3, 3});

  for (std::string name; std::cin >> name;) {
    const bool is_conv = name == "conv";
    const View left = is_conv ? images : matrix;
    const View right = is_conv ? kernels : matrix;
    uint64_t cycles = 0;
    const std::clock_t start = std::clock();
    {
      Chain chain(device);
      const Tensor a = chain.input(left.type, left.shape);
      const Tensor b = chain.input(right.type, right.shape);
      const Tensor c = is_conv ? conv(a, b, {.pad = {1}}) : matmul(a, b);
      chain.write(a, left);
      chain.write(b, right);
      cycles = chain.run().counters.cycles();
      chain.read(c);
    }
    std::cout << double(std::clock() - start) / CLOCKS_PER_SEC << ' ' << cycles << std::endl;
  }
}
