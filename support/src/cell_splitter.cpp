#include "cell_splitter.hpp"

#include <cstdint>
#include <new>

namespace vtakit {

CellSplitter::CellSplitter(char separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, uint8_t(separator));
}

CellSplitter::~CellSplitter() { csv_free(&parser_); }

Cells CellSplitter::split(std::string_view line) {
  const auto add = [](void* text, size_t size, void* to) {
    static_cast<Cells*>(to)->emplace_back(std::string_view(static_cast<const char*>(text), size));
  };
  Cells cells;
  // Outside its strict mode, libcsv fails only for lack of memory. It then keeps a stray quote in
  // its cell, which so is no number.
  if (csv_parse(&parser_, line.data(), line.size(), add, nullptr, &cells) != line.size()) {
    throw std::bad_alloc();
  }
  csv_fini(&parser_, add, nullptr, &cells);

  if (csv_get_delim(&parser_) == ' ') std::erase(cells, "");
  return cells;
}

}  // namespace vtakit
