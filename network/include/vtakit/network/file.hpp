#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "vtakit/network/compiled_network.hpp"

// A compiled network as a file. docs/networks.md gives the format.

namespace vtakit::network {

/// Whether the content of a file starts as this format does.
bool is_network_file(std::string_view content);

/// Trusts nothing: throws Error if the content is damaged, unsound or of an unknown version.
CompiledNetwork parse_network(std::string_view content);

// Bare metal lacks the rest.

/// Throws Error if the network is unsound.
std::string to_file_content(const CompiledNetwork& network);
CompiledNetwork read_network(const std::filesystem::path& file);
/// The file is replaced whole or not at all.
void write_network(const CompiledNetwork& network, const std::filesystem::path& file);

}  // namespace vtakit::network
