#include "destination.hpp"

#include <fmt/core.h>

#include "vtakit/isa/error.hpp"

namespace vtakit {

namespace fs = std::filesystem;

Destination::Destination(const fs::path& named) : name(named) {
  if (named.empty()) throw Error("the name of an output is empty");
  std::error_code error;
  status = fs::status(named, error);
  if (!fs::status_known(status)) refuse(error.value());  // A loop of links ends here.

  path = fs::absolute(named);
  while (!path.has_filename() && path.has_relative_path()) path = path.parent_path();
  for (; fs::is_symlink(path, error); path = path.parent_path() / fs::read_symlink(path)) {
    // Opening such a link anew would lose the descriptor's position, and so what `>>` kept.
    if (fs::equivalent(path.parent_path(), "/proc/self/fd", error)) {
      descriptor = std::stoi(path.filename());
      return;
    }
  }
  path = fs::weakly_canonical(path, error);
  if (error) refuse(error.value());
}

void Destination::refuse(std::string_view reason) const {
  throw Error(fmt::format("cannot write {}: {}", name.string(), reason));
}

void Destination::refuse(int error_number) const {
  refuse(std::generic_category().message(error_number));
}

}  // namespace vtakit
