#pragma once

#include "kiln/Function.h"
#include "lib/Api/Eager/Cache.h"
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

private:
  struct Entry {
    std::shared_ptr<const proto::FunctionDef> function;
    int count = 0;
  };
  using Traces = eager::Cache<ConcreteFunction>;
  /// A trace keeps alive the variables that it was given.
  static constexpr size_t kKeptTraces = 128;

  proto::FunctionDefLibrary calleesOf(const proto::NodeDef &node) const;
  ConcreteFunction trace(const proto::NodeDef &node,
                         const Outputs &inputs) const;

  EagerSession &session;
  mutable std::mutex mutex;
  std::map<std::string, Entry> entries;
  std::shared_ptr<Traces> traces = std::make_shared<Traces>(kKeptTraces);
};

} // namespace kiln::c
