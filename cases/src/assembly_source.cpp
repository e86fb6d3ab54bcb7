// The assembler's first pass: directives and data.

#include "assembly_source.hpp"

#include <fmt/ranges.h>

#include <set>

#include "vtakit/isa/assemble.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit::assembly {
namespace {

struct Type {
  std::string_view name;
  uint32_t bytes;
  int64_t lowest;
  int64_t highest;
};
constexpr auto kTypes = std::to_array<Type>({{"int8", 1, INT8_MIN, INT8_MAX},
                                             {"int16", 2, INT16_MIN, INT16_MAX},
                                             {"int32", 4, INT32_MIN, INT32_MAX},
                                             {"uint8", 1, 0, UINT8_MAX},
                                             {"uint32", 4, 0, UINT32_MAX}});
constexpr const Type& kMicroOpType = kTypes.back();

// Values times the characters of their formula, over the whole file: about a second's work.
constexpr uint64_t kMostFillWork = uint64_t{1} << 26;

// The block that rows of values go to.
struct OpenBlock {
  Block* block;
  const Type* type;
  bool holds_micro_ops;
  std::optional<uint32_t> count;
  bool is_filled = false;

  void append(int64_t value) const {
    const auto bytes = std::as_bytes(std::span(&value, 1)).first(type->bytes);
    block->bytes.insert(block->bytes.end(), bytes.begin(), bytes.end());
  }
};

class Parser {
 public:
  explicit Parser(const Config& config) : source_{config}, codec_(config) {
    source_.runs.emplace_back();
  }

  void read(Line& line) {
    if (Line(line).accept(".")) {
      close_block();
      read_directive(line);
    } else if (const std::string word = line.peek_word(); is_row(word)) {
      read_row(line);
    } else {
      close_block();
      add_instruction(line);
    }
  }

  Source finish() && {
    close_block();
    check_config();
    return std::move(source_);
  }

 private:
  RunSource& run() { return source_.runs.back(); }

  bool is_row(const std::string& first_word) const {
    if (!open_) return false;
    if (first_word.empty()) return true;
    if (!open_->holds_micro_ops) return source_.constant(first_word) || is_record(first_word);
    return std::ranges::any_of(kFields, [&](const FieldSpec& spec) {
      return spec.in(Format::MicroOp) && spec.name == first_word;
    });
  }

  void read_directive(Line& line) {
    line.expect(".");
    const Line origin = line;
    const std::string name = line.word("a directive");
    if (name == "version") {
      line.expression(names_, "the version", kAssemblyVersion, kAssemblyVersion);
    } else if (name == "config") {
      read_config(line, origin);
    } else if (name == "const") {
      read_constants(line);
    } else if (name == "run") {
      read_run(line, origin);
    } else if (name == "base") {
      return run().bases.push_back(line);
    } else if (name == "data" || name == "uops" || name == "expect") {
      read_block(line, name);
    } else {
      Line(origin).refuse_next(
          "a directive (version, config, const, data, uops, expect, run, base)");
    }
    line.expect_end();
  }

  uint32_t read_word(Line& line, std::string_view what) {
    line.expect("=");
    return uint32_t(line.expression(names_, what, 0, UINT32_MAX));
  }

  void read_config(Line& line, Line origin) {
    if (!run().blocks.empty() || source_.runs.size() > 1 || has_used_config_) {
      origin.refuse(origin.position(),
                    ".config must come before data, instructions, BATCH and BLOCK");
    }
    for (; !line.at_end(); line.accept(",")) {
      const auto* key = std::ranges::find_if(kConfigKeys, [&](const ConfigKey& any) {
        return Scanner(any.name, 0).peek_word() == line.peek_word();
      });
      if (key == kConfigKeys.end()) {
        std::string keys;
        for (const ConfigKey& any : kConfigKeys) keys += fmt::format(", {}", any.name);
        line.refuse_next("one of" + keys.substr(1));
      }
      line.word("a key");
      line.expect("=");
      source_.config.*key->value = int(line.expression(names_, key->name, 0, key->largest));
    }
    unchecked_config_ = origin;
  }

  // Only the last of several .config lines need leave a valid configuration.
  void check_config() {
    if (!unchecked_config_) return;
    try {
      codec_ = Codec(source_.config);
    } catch (const Error& error) {
      unchecked_config_->refuse(unchecked_config_->position(), error.what());
    }
    unchecked_config_.reset();
  }

  void read_constants(Line& line) {
    do {
      const size_t at = line.position();
      const std::string name = line.word("the constant's name");
      if (is_reserved(name)) line.refuse(at, fmt::format("\"{}\" is an instruction", name));
      if (source_.constant(name) || labels_.contains(name)) refuse_again(line, at, name);
      line.expect("=");
      const int64_t value = line.expression(names_);
      source_.constants.emplace(name, value);
    } while (line.accept(","));
  }

  [[noreturn]] static void refuse_again(const Line& line, size_t at, const std::string& name) {
    line.refuse(at, fmt::format("\"{}\" is already defined (letter case means nothing)", name));
  }

  void read_run(Line& line, const Line& origin) {
    if (run().header) {
      source_.runs.emplace_back();
      written_in_run_.clear();
    }
    run().header = origin;
    for (std::set<std::string> seen; !line.at_end(); line.accept(",")) {
      Line option = line;
      const std::string key = line.word("at, count or nowait");
      if (!seen.insert(key).second) option.refuse(option.position(), key + " is already set");
      if (key == "at") {
        run().address = read_word(line, "the address");
      } else if (key == "count") {
        run().count = read_word(line, "the count");
        add_bytes(uint64_t{*run().count} * sizeof(RawInstruction), option);
      } else if (key == "nowait") {
        run().wait = false;
      } else {
        option.refuse_next("at, count or nowait");
      }
    }
  }

  void read_block(Line& line, const std::string& directive) {
    check_config();
    const size_t at = line.position();
    const auto kind = directive == "expect" ? Block::Kind::Expected : Block::Kind::Data;
    Block& block = run().blocks.emplace_back(Block{kind, line});
    block.name = line.word("a name for the data");
    if (kind == Block::Kind::Data) {
      if (source_.constant(block.name) || !written_in_run_.insert(block.name).second) {
        refuse_again(line, at, block.name);
      }
      labels_.insert(block.name);
    }
    const bool holds_micro_ops = directive == "uops";
    open_ = {&block, holds_micro_ops ? &kMicroOpType : kTypes.data(), holds_micro_ops};
    read_block_options(line);
  }

  void read_block_options(Line& line) {
    const std::string_view options = open_->holds_micro_ops
                                         ? "at or count"
                                         : "int8, int16, int32, uint8, uint32, at, count or fill";
    for (std::set<std::string> seen; !line.at_end(); line.accept(",")) {
      Line option = line;
      const std::string key = line.word(options);
      const auto* type = std::ranges::find(kTypes, key, &Type::name);
      const std::string what = type == kTypes.end() ? key : "the type";
      if (!seen.insert(what).second) option.refuse(option.position(), what + " is already set");
      if (key == "at") {
        open_->block->address = read_word(line, "the address");
      } else if (key == "count") {
        open_->count = read_word(line, "the count");
      } else if (key == "fill" && !open_->holds_micro_ops) {
        return fill(line, option.position());
      } else if (type != kTypes.end() && !open_->holds_micro_ops) {
        open_->type = type;
      } else {
        option.refuse_next(options);
      }
    }
  }

  void fill(Line& line, size_t at) {
    if (!open_->count) line.refuse(at, "fill needs count=N before it");
    line.expect("=");
    int64_t index = 0;
    const Scanner::Names with_index = [&](const std::string& name) {
      return name == "i" ? index : names_(name);
    };
    const Line formula = line;
    line.expression(with_index);
    fill_work_ += uint64_t{*open_->count} * (line.position() - at);
    if (fill_work_ > kMostFillWork) {
      line.refuse(at, fmt::format("too much to fill: a file may have {} values times characters of "
                                  "their formulas",
                                  kMostFillWork));
    }
    for (const Type& type = *open_->type; index < *open_->count; ++index) {
      open_->append(Line(formula).expression(with_index, type.name, type.lowest, type.highest));
    }
    open_->is_filled = true;
  }

  void read_row(Line& line) {
    if (open_->is_filled) line.refuse(line.position(), "fill has already given these values");
    if (open_->holds_micro_ops) return open_->append(assemble_micro_op(codec_, line, names_));
    if (starts_records(line)) return read_records(line);
    for (const Type& type = *open_->type; !line.at_end();) {
      open_->append(line.item(names_, type.name, type.lowest, type.highest));
    }
  }

  // A constant may have a record's name. Then only a field after it makes the row a record.
  bool starts_records(Line line) const {
    if (!is_record(line.peek_word())) return false;
    if (!source_.constant(line.word("a record"))) return true;
    if (line.peek_word().empty()) return false;
    line.word("a field");
    return line.accept("=");
  }

  void read_records(Line& line) {
    std::vector<std::byte>& bytes = open_->block->bytes;
    const Line origin = line;
    if (bytes.size() % sizeof(requantiser::Record) != 0) {
      line.refuse(line.position(),
                  fmt::format("a record starts at a multiple of 8 bytes, but {} come before it",
                              bytes.size()));
    }
    const auto records = assemble_records(source_.config, line, names_);
    const auto packed = std::as_bytes(std::span(records));
    require_room(bytes.size() + packed.size(), origin);
    bytes.insert(bytes.end(), packed.begin(), packed.end());
  }

  void close_block() {
    if (!open_) return;
    Block& block = *open_->block;
    const uint64_t given = block.bytes.size() / open_->type->bytes;
    if (given == 0 && !open_->count) {
      block.origin.refuse(block.origin.position(), "no values follow; for zeros, add count=N");
    }
    if (given != 0 && open_->count && given != *open_->count) {
      block.origin.refuse(block.origin.position(),
                          fmt::format("count is {}, but {} values follow", *open_->count, given));
    }
    block.size = (given != 0 ? given : *open_->count) * open_->type->bytes;
    add_bytes(block.size, block.origin);
    open_.reset();
  }

  void add_bytes(uint64_t bytes, const Line& origin) {
    require_room(bytes, origin);
    bytes_ += bytes;
  }

  // A count costs a few characters to write, and the host its every byte.
  void require_room(uint64_t bytes, Line origin) const {
    if (bytes_ + bytes <= kMostCaseBytes) return;
    origin.refuse(origin.position(),
                  fmt::format("this brings the data to {} bytes; the limit is {} GiB",
                              bytes_ + bytes, kMostCaseBytes >> 30));
  }

  void add_instruction(Line& line) {
    check_config();
    // A misspelt word must be blamed now: it may be the cause of whatever else would be wrong.
    if (!is_mnemonic(line.peek_word())) assemble_instruction(codec_, line, {}, {});
    if (run().count)
      line.refuse(line.position(), "a .run with a count has no instructions of its own");
    if (!run().header) run().header = line;
    if (run().instructions.empty()) run().blocks.push_back({Block::Kind::Code, line, "insn"});
    run().instructions.push_back(line);
  }

  Source source_;
  Codec codec_;
  std::optional<Line> unchecked_config_;
  bool has_used_config_ = false;
  const Scanner::Names names_ = [this](const std::string& name) {
    const auto value = source_.constant(name);
    has_used_config_ |= value && !source_.constants.contains(name);
    return value;
  };
  std::optional<OpenBlock> open_;
  std::set<std::string> labels_;
  std::set<std::string> written_in_run_;
  uint64_t fill_work_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

std::optional<int64_t> Source::constant(const std::string& name) const {
  if (name == "batch") return config.batch();
  if (name == "block") return config.block();
  const auto found = constants.find(name);
  return found == constants.end() ? std::nullopt : std::optional(found->second);
}

Source parse(std::string_view text, const Config& config) {
  Parser parser(config);
  Scanner::for_each_line(text, [&](Line& line) { parser.read(line); });
  return std::move(parser).finish();
}

}  // namespace vtakit::assembly
