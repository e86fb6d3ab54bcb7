#include "vtakit/network/file.hpp"

#include "vtakit/isa/files.hpp"

namespace vtakit::network {

CompiledNetwork read_network(const std::filesystem::path& file) {
  return parse_file(file, UINT32_MAX, parse_network);
}

void write_network(const CompiledNetwork& network, const std::filesystem::path& file) {
  write_file(file, to_file_content(network));
}

}  // namespace vtakit::network
