#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "vtakit/isa/counters.hpp"
#include "vtakit/isa/design.hpp"
#include "vtakit/ops/array.hpp"

// How values cross between Python and C++.

namespace vtakit::python {

namespace nb = nanobind;
using namespace nb::literals;

constexpr bool is_anything(PyObject* /*object*/) { return true; }

// Both accept any object, so that a wrong one gets a message of its own.
class NumPyArray : public nb::object {
  NB_OBJECT_DEFAULT(NumPyArray, object, "numpy.typing.NDArray[typing.Any]", is_anything)
};
class NumPyType : public nb::object {
  NB_OBJECT_DEFAULT(NumPyType, object, "numpy.typing.DTypeLike", is_anything)
};

/// Raises TypeError for a type that vtakit has no use for.
ops::DType to_dtype(const NumPyType& type);

/// The memory of an array, in place. Making and ending it need the GIL; using the view does not.
class Borrowed {
 public:
  explicit Borrowed(const NumPyArray& array);
  const ops::View& view() const { return view_; }

 private:
  nb::object memory_;
  ops::View view_;
};

/// Hands the memory over to NumPy.
NumPyArray to_numpy(ops::Array array);

using CounterDict = nb::typed<nb::dict, nb::str, nb::int_>;
CounterDict to_dict(const Counters& counters);

/// Passes an enum as one of its names, and shows it in signatures as Literal["a", "b"].
template <class Enum, const auto& kNames>
struct NameCaster {
  static constexpr size_t kLength = [] {
    size_t length = std::string_view("typing.Literal[]").size() - 2;
    for (const std::string_view name : kNames) length += name.size() + 4;
    return length;
  }();
  struct Literal {
    char text[kLength + 1]{};
    constexpr Literal() {
      char* end = text;
      std::string_view opening = "typing.Literal['";
      for (const std::string_view name : kNames) {
        for (const std::string_view part : {opening, name, std::string_view("'")}) {
          end = std::ranges::copy(part, end).out;
        }
        opening = ", '";
      }
      *end = ']';
    }
  };
  static constexpr Literal kLiteral{};

  using Value = Enum;
  template <class T>
  using Cast = nb::detail::movable_cast_t<T>;
  template <class T>
  static constexpr bool can_cast() {
    return true;
  }
  static constexpr auto Name = nb::detail::const_name(kLiteral.text);

  bool from_python(nb::handle source, uint32_t /*flags*/, nb::detail::cleanup_list*) noexcept {
    if (!nb::isinstance<nb::str>(source)) return false;
    const auto found = std::ranges::find_if(kNames, [&](std::string_view name) {
      return PyUnicode_CompareWithASCIIString(source.ptr(), name.data()) == 0;
    });
    value = Enum(found - kNames.begin());
    return found != kNames.end();
  }
  static nb::handle from_cpp(Enum from, nb::rv_policy, nb::detail::cleanup_list*) noexcept {
    return PyUnicode_FromString(kNames[size_t(from)].data());
  }
  explicit operator Enum*() { return &value; }
  explicit operator Enum&() { return value; }
  explicit operator Enum&&() { return std::move(value); }

  Enum value{};
};

}  // namespace vtakit::python

#define VTAKIT_BY_NAME(Enum, names)                  \
  template <>                                        \
  struct nanobind::detail::type_caster<vtakit::Enum> \
      : vtakit::python::NameCaster<vtakit::Enum, vtakit::names> {}

VTAKIT_BY_NAME(Core, kCoreNames);
VTAKIT_BY_NAME(Memory, kMemoryNames);
VTAKIT_BY_NAME(Target, kTargetNames);
