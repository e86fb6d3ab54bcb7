#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "system_files.hpp"

namespace vtakit::board {

struct Family {
  std::string_view name;
  std::string_view compatible;  ///< In the device tree.
  bool is_ultrascale;
  uint32_t registers;
  uint64_t dma_end;  ///< The FPGA's ports reach DRAM below this address.
};

/// A Zynq system, by its device tree.
class Zynq {
 public:
  /// Throws Error on any other machine.
  explicit Zynq(Path root);

  const Family& family() const { return *family_; }
  Path operator/(const Path& relative) const { return root_ / relative; }
  Path device_tree() const { return root_ / "sys/firmware/devicetree/base"; }
  Path fpga_manager() const { return root_ / "sys/class/fpga_manager/fpga0"; }

  std::string model() const;
  std::string fpga_state() const;
  /// Throws Error unless the FPGA is programmed.
  void require_programmed() const;
  /// Keeps other users of vtakit out until the file is closed. Throws Error if one is in.
  std::unique_ptr<File> lock() const;

  // The kernel does not say what the FPGA holds, so a loader leaves a note.

  /// Notes that the design which has just been loaded is a VTA.
  void remember_vta() const;
  void forget_vta() const;
  /// Whether there is such a note, and no sign of a later load.
  bool is_known_to_hold_vta() const;

 private:
  Path note() const { return root_ / "run/vtakit-loaded"; }
  std::string traces_of_loading() const;

  Path root_;
  const Family* family_ = nullptr;
};

}  // namespace vtakit::board
