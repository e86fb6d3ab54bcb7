// The assembler's second pass: addresses, and whatever refers to them.

#include <fmt/core.h>

#include "assembly_source.hpp"
#include "vtakit/cases/spans.hpp"
#include "vtakit/isa/assemble.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit {
namespace assembly {
namespace {

constexpr uint64_t kAddressSpace = uint64_t{1} << 32;

[[noreturn]] void refuse(Line line, std::string_view problem) {
  line.refuse(line.position(), problem);
}

class Linker {
 public:
  explicit Linker(Source source) : source_(std::move(source)), codec_(source_.config) {}

  Assembly link() && {
    for (RunSource& run : source_.runs) size_code(run);
    for_each_block([&](Block& block) {
      if (block.address) free_ = std::max(free_, *block.address + block.size);
    });
    for_each_block([&](Block& block) {
      if (block.kind != Block::Kind::Expected) place(block);
    });
    for_each_block([&](Block& block) {
      if (block.kind == Block::Kind::Expected) place(block);
    });

    Assembly result{{source_.config}};
    for (RunSource& run : source_.runs) {
      result.program.runs.push_back(link(run));
      auto& lines = result.lines.emplace_back();
      for (const Line& line : run.instructions) lines.push_back(line.line_number());
    }
    return result;
  }

 private:
  void for_each_block(const std::function<void(Block&)>& visit) {
    for (RunSource& run : source_.runs) std::ranges::for_each(run.blocks, visit);
  }

  static void size_code(RunSource& run) {
    if (!run.header) throw Error("1:1: there are no instructions");
    if (run.count && !run.address) refuse(*run.header, "count needs at=ADDRESS");
    if (!run.count && run.instructions.empty()) refuse(*run.header, "this run has no instructions");
    for (Block& block : run.blocks) {
      if (block.kind != Block::Kind::Code) continue;
      block.address = run.address;
      block.size = run.instructions.size() * sizeof(RawInstruction);
    }
  }

  void place(Block& block) {
    const auto named = block.kind == Block::Kind::Code ? labels_.end() : labels_.find(block.name);
    const bool is_known = named != labels_.end();
    if (block.kind == Block::Kind::Data && is_known && block.address) {
      refuse(block.origin, "an earlier run has placed this data; drop at=, or pick another name");
    }
    if (!block.address && is_known) {
      if (block.size > named->second->size) {
        refuse(block.origin, fmt::format("these are {} bytes, but {} has {}", block.size,
                                         block.name, named->second->size));
      }
      block.address = named->second->address;
    }
    if (!block.address && block.kind == Block::Kind::Expected) {
      refuse(block.origin,
             fmt::format("there is no data \"{0}\": make room with .data {0} count=N", block.name));
    }
    const uint64_t address = block.address ? *block.address : take(block.size);
    if (address >= kAddressSpace || address + block.size > kAddressSpace) {
      refuse(block.origin, "this passes the end of the 4 GiB address space");
    }
    block.address = uint32_t(address);
    if (block.kind == Block::Kind::Data) labels_.emplace(block.name, &block);
  }

  // A page stays free before each block, so that a transfer that runs far over is a fault.
  uint64_t take(uint64_t bytes) {
    const uint64_t alignment =
        std::max<uint64_t>(kPageBytes, source_.config.largest_element_bytes());
    const uint64_t address = (free_ + kPageBytes + alignment - 1) / alignment * alignment;
    free_ = address + bytes;
    return address;
  }

  std::optional<int64_t> address_of(const std::string& name) const {
    const auto label = labels_.find(name);
    return label == labels_.end() ? source_.constant(name) : *label->second->address;
  }

  std::optional<int64_t> element_of(const std::string& name, Memory memory,
                                    const Bases& bases) const {
    if (!labels_.contains(name)) return source_.constant(name);
    const int64_t offset = *address_of(name) - bases.of(memory);
    const int64_t bytes = source_.config.element_bytes(memory);
    if (offset % bytes != 0) {
      throw Error(fmt::format("{} at {:#x} does not start on a {}-byte {} element", name,
                              *address_of(name), bytes, vtakit::name(memory)));
    }
    return offset / bytes;
  }

  Bases read_bases(const RunSource& run) const {
    Bases bases;
    const std::array registers{&bases.uop, &bases.wgt, &bases.inp, &bases.acc, &bases.out};
    const auto names = std::span(kMemoryNames).first(registers.size());
    for (Line line : run.bases) {
      do {
        const auto memory = std::ranges::find(names, line.peek_word());
        if (memory == names.end()) line.refuse_next("uop, wgt, inp, acc or out");
        line.word("a memory");
        line.expect("=");
        *registers[size_t(memory - names.begin())] =
            uint32_t(line.expression([this](const std::string& name) { return address_of(name); },
                                     "the base", 0, UINT32_MAX));
        line.accept(",");
      } while (!line.at_end());
    }
    return bases;
  }

  std::vector<std::byte> encode(const RunSource& run, const Bases& bases) const {
    const Scanner::Names constants = [this](const std::string& name) {
      if (labels_.contains(name)) throw Error(name + " is data, which only dram= can name");
      return source_.constant(name);
    };
    const DramNames elements = [&](const std::string& name, Memory memory) {
      return element_of(name, memory, bases);
    };
    std::vector<std::byte> bytes;
    bytes.reserve(run.instructions.size() * sizeof(RawInstruction));
    for (Line line : run.instructions) {
      const RawInstruction raw = assemble_instruction(codec_, line, constants, elements);
      const auto packed = std::as_bytes(std::span(raw.words));
      bytes.insert(bytes.end(), packed.begin(), packed.end());
    }
    return bytes;
  }

  static Blob blob_of(Block& block, std::string name) {
    if (block.bytes.empty()) return Blob::zeros(*block.address, block.size, std::move(name));
    return {*block.address, std::move(block.bytes), std::move(name)};
  }

  Case::Run link(RunSource& run) {
    Case::Run linked{.base = read_bases(run),
                     .instructions = {run.address.value_or(0), run.count.value_or(0)},
                     .wait = run.wait};
    for (Block& block : run.blocks) {
      if (block.kind == Block::Kind::Expected) continue;
      if (block.kind == Block::Kind::Code) {
        block.bytes = encode(run, linked.base);
        linked.instructions = {*block.address, uint32_t(run.instructions.size())};
      }
      const Blob& blob = linked.write.emplace_back(blob_of(block, block.name));
      written_.add(blob.address(), blob.end());
      allocated_.add_pages(blob.address(), blob.end());
    }
    const auto [address, count] = linked.instructions;
    if (written_.reach(address) < address + uint64_t{count} * sizeof(RawInstruction)) {
      refuse(*run.header, "no data so far holds all these instructions");
    }
    for (Block& block : run.blocks) {
      if (block.kind != Block::Kind::Expected) continue;
      if (allocated_.reach(*block.address) < *block.address + block.size) {
        refuse(block.origin, "no data so far lies where these values are expected");
      }
      linked.expect.push_back(blob_of(block, block.name + ".expected"));
    }
    return linked;
  }

  Source source_;
  Codec codec_;
  std::map<std::string, const Block*> labels_;
  uint64_t free_ = 0;
  Spans written_;
  Spans allocated_;
};

}  // namespace
}  // namespace assembly

Assembly assemble(std::string_view text, const Config& config) {
  return assembly::Linker(assembly::parse(text, config)).link();
}

Assembly read_assembly(const std::filesystem::path& file, const Config& config) {
  constexpr uint64_t kLargestText = 256 << 20;
  const std::string text = read_file(file, kLargestText);
  try {
    return assemble(text, config);
  } catch (const Error& error) {
    throw Error(fmt::format("{}:{}", file.string(), error.what()));
  }
}

}  // namespace vtakit
