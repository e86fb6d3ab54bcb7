#include "bindings.hpp"
#include "convert.hpp"
#include "vtakit/isa/fault.hpp"

namespace vtakit::python {
namespace {

void raise_as(const char* type_name, nb::handle argument) {
  const nb::object type = nb::module_::import_("vtakit.errors").attr(type_name);
  PyErr_SetObject(type.ptr(), type(argument).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Fault& fault) {
    raise_as("Fault", nb::cast(fault.diagnostics(), nb::rv_policy::copy));
  } catch (const Error& error) {
    // A message may quote bytes of a file that are not UTF-8.
    raise_as("Error", nb::bytes(error.what()).attr("decode")("utf-8", "replace"));
  }
}

}  // namespace
}  // namespace vtakit::python

NB_MODULE(_core, m) {  // NOLINT(performance-unnecessary-value-param)
  using namespace vtakit::python;
  // Notebooks and worker threads hold objects until after the interpreter has ended.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  m.attr("VERSION") = VTAKIT_VERSION;
  bind_design(m);
  bind_programs(m);
  bind_device(m);
  bind_board(m);
  bind_builder(m);
  bind_records(m);
  bind_chain(m);
  bind_operators(m);
  bind_recurrent(m);
  bind_networks(m);
  bind_fuzzer(m);
}
