#pragma once

#include <string>

// Each returns the whole text of one generated file.
namespace vtakit::generate {

std::string sv_package();
std::string encoding_page();
std::string hw_spec_header();

}  // namespace vtakit::generate
