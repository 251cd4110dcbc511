#pragma once

#include "kiln/Function.h"
#include "lib/Model/Formats/proto/graph.pb.h"

namespace kiln::c {

/// The FunctionDefs of an eager context, and their code. Thread-safe.
class EagerFunctions {
public:
  explicit EagerFunctions(EagerSession &session) : session(session) {}

  /// An equal function may be added again, and must then be removed as often.
  void add(proto::FunctionDef function);
  void remove(const std::string &name);
  /// Null if there is none.
  std::shared_ptr<const proto::FunctionDef> find(const std::string &name) const;

  /// Runs a node that calls functions, as one program.
  Outputs call(const proto::NodeDef &node, const Outputs &inputs);
  void dropCode();
  /// Drops the code that would keep the resource of `handle` alive.
  void forget(const Output &handle);

private:
  struct Entry {
    std::shared_ptr<const proto::FunctionDef> function;
    int count = 0;
  };
  struct Compiled {
    ConcreteFunction function;
    /// The identities of the resources that it has captured.
    std::vector<const void *> resources;
  };

  ConcreteFunction trace(const proto::NodeDef &node,
                         const Outputs &inputs) const;

  EagerSession &session;
  mutable std::mutex mutex;
  std::map<std::string, Entry> entries;
  std::map<std::string, Compiled, std::less<>> compiled;
};

} // namespace kiln::c
