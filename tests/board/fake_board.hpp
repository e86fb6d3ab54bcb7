#pragma once

#include <fmt/core.h>

#include <fstream>

#include "stand_ins/board.hpp"
#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/driver/linux_board.hpp"
#include "vtakit/driver/mmio.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::test {

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The message of the Error that `call` throws.
template <class Call>
std::string error_from(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// Makes the test that calls it run once for each kind of port.
inline stand_in::Port each_port() {
  using stand_in::Port;
  const Port port = GENERATE(Port::Hp, Port::Acp, Port::Coherent);
  UNSCOPED_INFO("port: " << stand_in::kPortNames.at(size_t(port)));
  return port;
}

inline std::string big_endian(uint32_t value, int bytes) {
  std::string text;
  while (bytes-- != 0) text += char(value >> (8 * bytes));
  return text;
}

struct BitFile {
  std::string design = "top";
  std::string part = "7z020clg400";
  std::string date = "2020/06/30";
  std::string words = "\xFF\xFF\xFF\xFF\xAA\x99\x55\x66wxyz";

  std::string bytes() const {
    const auto field = [](char tag, const std::string& text) {
      return tag + big_endian(uint32_t(text.size()) + 1, 2) + text + '\0';
    };
    return big_endian(9, 2) + "\x0F\xF0\x0F\xF0\x0F\xF0\x0F\xF0" + '\0' + big_endian(1, 2) +
           field('a', design + ";UserID=0XFFFFFFFF") + field('b', part) + field('c', date) +
           field('d', "12:00:00") + 'e' + big_endian(uint32_t(words.size()), 4) + words;
  }
};
inline constexpr const char* kUltraScalePart = "xczu3eg-sbva484-1-e";

/// A root folder with the files of a programmed Zynq board, and no source of memory yet.
class FakeBoard {
 public:
  static constexpr const char* kState = "sys/class/fpga_manager/fpga0/state";
  static constexpr const char* kFirmware = "sys/class/fpga_manager/fpga0/firmware";
  static constexpr const char* kFlags = "sys/class/fpga_manager/fpga0/flags";
  static constexpr uint32_t kZynq7000IoPll = 0xF800'0108;
  static constexpr uint32_t kUltraScaleIoPll = 0xFF5E'0020;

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
    for (const char* name : {kFirmware, kFlags, "lib/firmware/other", "run/other", "dev/mem"}) {
      put(name, "");
    }
    std::filesystem::resize_file(root_ / "dev/mem", uint64_t{1} << 32);
    poke(kZynq7000IoPll, 20 << 12);             // 1000 MHz.
    poke(kUltraScaleIoPll, 1 << 16 | 90 << 8);  // 1500 MHz.
  }

  std::filesystem::path operator/(const std::string& name) const { return root_ / name; }
  BoardOptions options() const { return {root_.path().string()}; }

  /// Why the board cannot be opened, or "no error".
  std::string refusal() const {
    return error_from([&] { open_board({}, options()); });
  }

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

  LoadedBitstream load(const BitFile& file, std::optional<uint32_t> clock_mhz = {}) const {
    put("design.bit", file.bytes());
    return load_bitstream(root_ / "design.bit", clock_mhz, options());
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

  /// Runs a command with the model as this board's FPGA, natively or under QEMU. A test that does
  /// so runs once for each kind of port.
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
          fmt::format("{}={}", stand_in::kPort, stand_in::kPortNames.at(size_t(each_port()))),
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
