#pragma once

#include "kiln/Checkpoint.h"
#include "lib/Api/Eager/Lift.h"
#include "lib/Api/Eager/Trace.h"
#include "lib/Model/Graph/SavedObjects.h"
#include "lib/Model/GraphModel.h"

namespace kiln::eager {

/// The variables, tables and functions of a loaded model as those of an eager
/// session, each made when it is first needed. They share their state with the
/// model's own runs. Thread-safe.
class LoadedObjects {
public:
  LoadedObjects(std::shared_ptr<Context> context,
                std::shared_ptr<const model::GraphModel> model,
                std::shared_ptr<runtime::ResourceManager> state);

  /// The signature of `entered`, a form of the same model.
  ConcreteFunction signatureOf(const model::GraphModel &entered);
  const NamedVariables &variables();
  const proto::SavedObjectGraph &objects();
  ConcreteFunction trace(const std::string &name);
  Output tensorAt(int object);

private:
  void readObjects();
  const proto::SavedObjectGraph::Object &objectAt(int number);
  Output handleOf(const proto::NodeDef &node);
  Lifter lifter();
  GradientFunction gradientNamed(const std::string &type,
                                 const Lifter::Lookup &lookup);

  const std::shared_ptr<Context> context;
  const std::shared_ptr<const model::GraphModel> model;
  const std::shared_ptr<runtime::ResourceManager> state;

  std::recursive_mutex mutex;
  std::optional<proto::SavedObjectGraph> described;
  /// For some objects, the node of the graph that is that.
  std::map<int, const proto::NodeDef *> nodes;
  /// By the resources' names in `state`.
  std::map<std::string, proto::SavedObjectGraph::Object::Variable> labels;
  std::map<std::string, Output> handles;
  std::optional<NamedVariables> byKey;
  std::map<std::string, ConcreteFunction> traces;
};

} // namespace kiln::eager
