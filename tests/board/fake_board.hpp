#pragma once

#include <fmt/core.h>

#include <fstream>

#include "stand_ins/board.hpp"
#include "support/support.hpp"
#include "vtakit/driver/linux_board.hpp"
#include "vtakit/driver/mmio.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::test {

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline std::string big_endian(uint32_t value, int bytes) {
  std::string text;
  while (bytes-- != 0) text += char(value >> (8 * bytes));
  return text;
}

/// A root folder with the files of a programmed Zynq board, and no source of memory yet.
class FakeBoard {
 public:
  static constexpr const char* kState = "sys/class/fpga_manager/fpga0/state";

  explicit FakeBoard(bool ultrascale = false)
      : register_offset_(ultrascale ? kUltraScaleRegisters : kZynq7000Registers) {
    using namespace std::string_literals;
    const std::string tree = "sys/firmware/devicetree/base/";
    put(tree + "compatible",
        "maker,board\0"s + (ultrascale ? "xlnx,zynqmp" : "xlnx,zynq-7000") + '\0');
    put(tree + "model", "Test board\0"s);
    ultrascale
        ? put(tree + "pss_ref_clk/clock-frequency", big_endian(33'333'333, 4))
        : put(tree + "axi/slcr@f8000000/clkc@100/ps-clk-frequency", big_endian(50'000'000, 4));
    put(kState, "operating\n");
    put("dev/mem", "");
    std::filesystem::resize_file(root_ / "dev/mem", uint64_t{1} << 32);
  }

  std::filesystem::path operator/(const std::string& name) const { return root_ / name; }
  BoardOptions options() const { return {root_.path().string()}; }

  void put(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    write_file(root_ / name, content);
  }
  std::string get(const std::string& name) const { return read_file(root_ / name, 1 << 20); }

  void poke(uint32_t address, uint32_t value) const {
    physical(address).write(reinterpret_cast<const char*>(&value), sizeof value);
  }
  uint32_t peek(uint32_t address) const {
    uint32_t value = 0;
    physical(address).read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  /// With `node`, u-dma-buf's memory is that file, and not the one that vtakit-cosim shares.
  void add(Allocator allocator, const std::filesystem::path& node = "/dev/fd/7") const {
    if (allocator == Allocator::Xrt) return put("dev/dri/renderD128", "");
    if (allocator == Allocator::Cma) return put("dev/xlnk", "");
    const std::string folder = "sys/class/u-dma-buf/udmabuf0/";
    put(folder + "phys_addr", fmt::format("{:#018x}\n", stand_in::kRamAddress));
    put(folder + "size", fmt::format("{}\n", stand_in::kRamBytes));
    for (const char* name : {"offset", "size", "direction", "for_cpu", "for_device"}) {
      put(folder + "sync_" + name, "0\n");
    }
    std::filesystem::create_symlink(node, root_ / "dev/udmabuf0");
  }

  /// Takes /dev/mem away, and offers the registers inside the second map of the second UIO device.
  void use_uio() {
    const auto add_map = [&](const std::string& map, uint32_t address) {
      put("sys/class/uio/" + map + "/addr", fmt::format("{:#x}\n", address));
      put("sys/class/uio/" + map + "/size", "0x00010000\n");
    };
    add_map("uio0/maps/map0", 0x4000'0000);
    add_map("uio1/maps/map0", 0x4100'0000);
    add_map("uio1/maps/map1", register_offset_ - 0x2000);
    std::filesystem::rename(root_ / "dev/mem", root_ / "dev/uio1");
    register_file_ = "dev/uio1";
    register_offset_ = 0x1000 + 0x2000;
  }

  void move_registers(uint32_t address) { register_offset_ = address; }

  /// Runs a command with the model as this board's FPGA, natively or under QEMU.
  Outcome run_command(const std::vector<std::string>& command, Target hardware = Target::Vtakit,
                      bool armhf = false) const {
    std::vector<std::string> words{"vtakit-cosim",
                                   fmt::format("--ram-address={}", stand_in::kRamAddress),
                                   fmt::format("--target={}", name(hardware)), "--"};
    words.emplace_back(armhf ? "qemu-arm" : "env");
    if (armhf) words.insert(words.end(), {"-L", "/usr/arm-linux-gnueabihf"});
    for (const std::string& variable :
         {fmt::format("LD_PRELOAD={}/stand-ins/registers.so", build_folder(armhf)),
          fmt::format("LD_LIBRARY_PATH={}/stand-ins", build_folder(armhf)),
          fmt::format("{}={}", stand_in::kRegisterFile, (root_ / register_file_).string()),
          fmt::format("{}={}", stand_in::kRegisterOffset, register_offset_),
          std::string("ASAN_OPTIONS=verify_asan_link_order=0")}) {
      if (armhf) words.emplace_back("-E");
      words.push_back(variable);
    }
    words.insert(words.end(), command.begin(), command.end());
    return run_program(words);
  }

  /// The same for a program of the build, which is told this root.
  Outcome run(std::vector<std::string> command, Target hardware = Target::Vtakit,
              bool armhf = false) const {
    command[0] = build_folder(armhf) + "/bin/" + command[0];
    command.insert(command.end(), {"--board-root", root_.path().string()});
    return run_command(command, hardware, armhf);
  }

 private:
  static std::string build_folder(bool armhf) {
    return armhf ? (source_folder() / "build-armhf").string() : VTAKIT_BUILD_DIR;
  }

  std::fstream physical(uint32_t address) const {
    std::fstream file(root_ / "dev/mem", std::ios::in | std::ios::out | std::ios::binary);
    file.seekg(address);
    return file;
  }

  Scratch root_;
  std::string register_file_ = "dev/mem";
  uint32_t register_offset_;
};

}  // namespace vtakit::test
