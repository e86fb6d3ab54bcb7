#pragma once

// Verilator's FST writer checks none of its writes. It also maps its working files, and dies of
// SIGBUS where a full disk has left one short. So this header is included ahead of it, and puts
// two checked calls in place of the C library's.

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

namespace vtakit::hw {

/// Set when one of the writer's files has lost data, in the thread that called the writer.
inline thread_local bool fst_lost_data = false;

/// Stands zeros in for a file that is too short, on which the writer can run to its end.
inline void* map_checked(void* address, size_t size, int protection, int flags, int file,
                         off_t offset) {
  struct stat about = {};
  if (size != 0 && fstat(file, &about) == 0 && about.st_size >= offset + off_t(size)) {
    return mmap(address, size, protection, flags, file, offset);
  }
  fst_lost_data = true;
  return mmap(address, std::max<size_t>(size, 1), protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

inline int close_checked(std::FILE* file) {
  const bool has_failed = std::ferror(file) != 0;
  const int result = std::fclose(file);
  if (has_failed || result != 0) fst_lost_data = true;
  return result;
}

}  // namespace vtakit::hw

#ifdef VTAKIT_HOOK_FST
#define mmap(...) vtakit::hw::map_checked(__VA_ARGS__)
#define fclose(file) vtakit::hw::close_checked(file)
#endif
