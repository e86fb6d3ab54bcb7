#include "convert.hpp"

#include <fmt/ranges.h>
#include <nanobind/ndarray.h>

#include <memory>

namespace vtakit::python {
namespace {

[[noreturn]] void refuse_type(nb::handle type) {
  const std::string message =
      fmt::format("the dtype is {}, but must be one of {}; nothing is cast silently",
                  nb::str(type).c_str(), fmt::join(ops::kDTypeNames, ", "));
  throw nb::type_error(message.c_str());
}

// Python's buffer protocol, unlike DLPack, allows strides that are no multiple of the item size.
nb::object memory_of(const NumPyArray& array) {
  if (PyObject_CheckBuffer(array.ptr()) == 0) {
    const std::string message =
        fmt::format("expected a NumPy array, not {}", nb::inst_name(array).c_str());
    throw nb::type_error(message.c_str());
  }
  nb::object memory = nb::steal(PyMemoryView_FromObject(array.ptr()));
  if (!memory.is_valid()) throw nb::python_error();
  return memory;
}

ops::View view_of(const NumPyArray& array, const Py_buffer& buffer) {
  constexpr std::string_view kCodes = "bBhiqfd";  // In the order of DType.
  std::string_view format = buffer.format;
  format.remove_prefix(std::min(format.find_first_not_of("@=<"), format.size()));
  if (format == "l") format = buffer.itemsize == 4 ? "i" : "q";
  const size_t type = format.size() == 1 ? kCodes.find(format) : std::string_view::npos;
  if (type == std::string_view::npos) {
    refuse_type(nb::getattr(array, "dtype", nb::str(buffer.format)));
  }
  return {buffer.buf, ops::DType(type), ops::Shape(buffer.shape, buffer.shape + buffer.ndim),
          ops::Shape(buffer.strides, buffer.strides + buffer.ndim)};
}

}  // namespace

ops::DType to_dtype(const NumPyType& type) {
  const nb::str name(nb::module_::import_("numpy").attr("dtype")(type));
  const auto found = std::ranges::find(ops::kDTypeNames, std::string_view(name.c_str()));
  if (found == ops::kDTypeNames.end()) refuse_type(name);
  return ops::DType(found - ops::kDTypeNames.begin());
}

Borrowed::Borrowed(const NumPyArray& array)
    : memory_(memory_of(array)), view_(view_of(array, *PyMemoryView_GET_BUFFER(memory_.ptr()))) {}

NumPyArray to_numpy(ops::Array array) {
  auto owned = std::make_unique<ops::Array>(std::move(array));
  const nb::capsule owner(owned.get(),
                          [](void* held) noexcept { delete static_cast<ops::Array*>(held); });
  ops::Array& kept = *owned.release();
  const std::vector<size_t> shape(kept.shape().begin(), kept.shape().end());
  const auto type = ops::with_type(kept.type(), []<class T>(T) { return nb::dtype<T>(); });
  return nb::borrow<NumPyArray>(nb::cast(nb::ndarray<nb::numpy>(
      kept.bytes().data(), shape.size(), shape.data(), owner, nullptr, type)));
}

CounterDict to_dict(const Counters& counters) {
  nb::dict all;
  for (size_t i = 0; i < kCounterNames.size(); ++i) {
    all[kCounterNames[i].data()] = counters.values[i];
  }
  return nb::borrow<CounterDict>(all);
}

}  // namespace vtakit::python
