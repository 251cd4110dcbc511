// What compiled code leaves to ordinary C++: work on strings, files and
// resources, and algorithms that are inherently sequential.

#pragma once

#include "kiln/Error.h"
#include "lib/Execution/HostCalls/FileAccess.h"
#include "runtime/HostSite.h"
#include "runtime/Program.h"
#include "runtime/RunContext.h"

#include <map>
#include <variant>

namespace kiln::host {

/// The attributes of the op behind a call. Getters throw if one is absent or of
/// another kind.
class Attributes {
public:
  using Value = runtime::HostSite::Value;

  void set(std::string name, Value value) {
    values.insert_or_assign(std::move(name), std::move(value));
  }
  bool has(std::string_view name) const { return values.contains(name); }

  template <typename T> const T &get(std::string_view name) const {
    auto found = values.find(name);
    if (const T *value =
            found == values.end() ? nullptr : std::get_if<T>(&found->second))
      return *value;
    throw Error(Code::InvalidArgument, "attribute '" + std::string(name) +
                                           "' is missing or of the wrong kind");
  }
  bool flag(std::string_view name) const { return get<bool>(name); }
  int64_t integer(std::string_view name) const { return get<int64_t>(name); }
  double real(std::string_view name) const { return get<double>(name); }
  const std::string &text(std::string_view name) const {
    return get<std::string>(name);
  }
  /// Empty if the attribute is absent.
  template <typename T> std::span<const T> list(std::string_view name) const {
    return has(name) ? get<std::vector<T>>(name) : std::span<const T>();
  }

private:
  std::map<std::string, Value, std::less<>> values;
};

/// What a session gives to its host calls.
struct Environment {
  runtime::ResourceManager &resources;
  FileAccess files;
};

/// One execution of a host call.
struct Call {
  /// Throws unless there is such an input.
  const Tensor &input(size_t index) const;
  /// The only element of an input. Throws if it has more, or another dtype.
  template <typename T> const T &scalar(size_t index) const {
    return requireScalar(index).values<T>().front();
  }

  std::span<const Tensor> inputs;
  const Attributes &attributes;
  /// The runtime checks the results against these, and against their shapes.
  std::span<const DType> resultTypes;
  const Environment &environment;
  const runtime::RunContext &run;

private:
  const Tensor &requireScalar(size_t index) const;
};

/// Throws `Error` with the cause alone; the runtime adds the node. It may be
/// called on several threads at once.
using Function = std::function<std::vector<Tensor>(const Call &)>;
using Registry = std::map<std::string, Function, std::less<>>;

/// Throws Unimplemented if there is no such function.
runtime::HostCallSite bind(const runtime::HostSite &site,
                           const Environment &environment,
                           const Registry &registry);

/// The functions of every family.
const Registry &allCalls();
/// The name of the file of Calls/ that has a function, such as "Search".
std::string familyOf(std::string_view callee);

} // namespace kiln::host
