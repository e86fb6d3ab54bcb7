#include "vtakit/network/file.hpp"

// Only linked, never run.
int main(int argc, char** argv) {
  return argc == 2 && !vtakit::network::read_network(argv[1]).outputs.empty() ? 0 : 1;
}
