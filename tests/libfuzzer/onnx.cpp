#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "vtakit/isa/error.hpp"
#include "vtakit/onnx/compile.hpp"

// Any file must compile or throw Error. It lies in a folder of its own, as a model may read others.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace vtakit;
  const std::filesystem::path folder = "model-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "model.onnx", std::ios::binary)
      .write(reinterpret_cast<const char*>(data), std::streamsize(size));
  std::ofstream(folder / "weights.bin") << std::string(256, '\1');
  try {
    onnx::compile(folder / "model.onnx", Design{});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
