// BareMetal's cache maintenance, which QEMU cannot show, on a simulated cache.

#include "vtakit/driver/bare_metal.hpp"

#include "fake_board.hpp"
#include "lstm/accelerated.hpp"
#include "support/catch.hpp"
#include "vtakit/sim/accelerator.hpp"

namespace vtakit::test {
namespace {

/// BareMetal's memory, with the model in place of its registers.
class BareMetalWithModel final : public Platform, Dram {
 public:
  explicit BareMetalWithModel(stand_in::Port port)
      : ram_(port, sides_->device.data(), sides_->other.data()),
        bare_metal_({ram_.host_side(), kBytes}, {.flush = clean, .invalidate = discard}) {
    current = &ram_;
  }

  Design design() const override { return {}; }
  uint32_t read_register(uint32_t offset) override { return model_.read_register(offset); }
  void write_register(uint32_t offset, uint32_t value) override {
    model_.write_register(offset, value);
  }
  uint64_t advance(uint64_t cycles) override {
    const uint64_t taken = model_.advance(cycles);
    ram_.notice_device();
    return taken;
  }

  DmaRegion allocate(size_t bytes) override { return bare_metal_.allocate(bytes); }
  void release(const DmaRegion& region) noexcept override { bare_metal_.release(region); }
  void flush(const DmaRegion& region, size_t offset, size_t bytes) override {
    bare_metal_.flush(region, offset, bytes);
  }
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes) override {
    bare_metal_.invalidate(region, offset, bytes);
  }

 private:
  static constexpr size_t kBytes = 1 << 20;
  // BareMetal takes a pointer's low 32 bits for its address, so those must not wrap.
  struct alignas(kBytes) Sides {
    std::array<std::byte, kBytes> device;
    std::array<std::byte, kBytes> other;
  };

  static inline stand_in::CachedRam* current = nullptr;
  static void clean(std::byte* data, size_t bytes) {
    current->clean(size_t(data - current->host_side()), bytes);
  }
  static void discard(std::byte* data, size_t bytes) {
    current->invalidate(size_t(data - current->host_side()), bytes);
  }

  Window window(uint64_t address) override {
    const uint64_t begin = uint32_t(reinterpret_cast<uintptr_t>(ram_.host_side()));
    return address - begin < kBytes ? Window{begin, begin + kBytes, sides_->device.data()}
                                    : Window{};
  }

  std::unique_ptr<Sides> sides_ = std::make_unique<Sides>();
  stand_in::CachedRam ram_;
  BareMetal bare_metal_;
  sim::Accelerator model_{{}, *this, {}};
};

TEST_CASE("with no operating system, the LSTM is right through each kind of port") {
  constexpr uint32_t kSteps = 4;
  Device device(std::make_shared<BareMetalWithModel>(each_port()));
  const lstm::Data data = lstm::default_data();
  lstm::Accelerated accelerated(device, data, kSteps);
  for (int trip = 0; trip < 2; ++trip) {
    accelerated.set_up();
    accelerated.run();
    CHECK(accelerated.hidden() == lstm::run_on_host(data, kSteps));
  }
}

TEST_CASE("the simulated cache punishes each wrong kind of maintenance") {
  using stand_in::Port;
  const Port port = each_port();
  std::array<std::byte, 32> device{};
  std::array<std::byte, 32> other{};
  stand_in::CachedRam ram(port, device.data(), other.data());
  std::byte& host = *ram.host_side();

  host = std::byte{1};
  CHECK((device[0] == std::byte{1}) == (port != Port::Hp));
  ram.clean(0, device.size());
  CHECK(device[0] == std::byte{1});

  device[0] = std::byte{2};
  ram.notice_device();
  CHECK((host == std::byte{2}) == (port != Port::Hp));
  ram.invalidate(0, device.size());
  CHECK((host == std::byte{2}) == (port != Port::Acp));
}

}  // namespace
}  // namespace vtakit::test
