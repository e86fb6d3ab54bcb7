// Stands in for TVM's registry of functions, as far as tvm_profiler.cpp uses it.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <string>

namespace stand_in {

inline std::map<std::string, std::any> functions;

struct Registration {
  const char* name;

  template <class Signature>
  bool set_body_typed(Signature* body) const {
    return functions.emplace(name, std::function<Signature>(body)).second;
  }
};

/// Throws unless the function is registered, and has this signature.
template <class Signature>
std::function<Signature> global_function(const std::string& name) {
  return std::any_cast<std::function<Signature>>(functions.at(name));
}

}  // namespace stand_in

#define STAND_IN_JOIN(a, b) a##b
#define STAND_IN_VARIABLE(line) STAND_IN_JOIN(kRegistered, line)
#define TVM_REGISTER_GLOBAL(name) \
  const bool STAND_IN_VARIABLE(__LINE__) = stand_in::Registration { name }
