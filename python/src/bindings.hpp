#pragma once

#include <nanobind/nanobind.h>

// Each adds one file's share to the module. A type must be bound before a signature uses it.

namespace vtakit::python {

void bind_design(nanobind::module_& m);
void bind_programs(nanobind::module_& m);
void bind_device(nanobind::module_& m);
void bind_board(nanobind::module_& m);
void bind_builder(nanobind::module_& m);
void bind_records(nanobind::module_& m);
void bind_chain(nanobind::module_& m);
void bind_operators(nanobind::module_& m);
void bind_recurrent(nanobind::module_& m);
void bind_networks(nanobind::module_& m);
void bind_fuzzer(nanobind::module_& m);

}  // namespace vtakit::python
