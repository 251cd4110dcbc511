// SavedModels and checkpoints, for eager code.

#include "python/native/Bindings.h"

#include "kiln/Checkpoint.h"
#include "kiln/KerasModel.h"
#include "kiln/SavedModel.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

namespace kiln::python {
namespace {

using Signatures =
    std::map<std::string,
             std::pair<ConcreteFunction, std::vector<std::string>>>;

/// Each object's children and key.
using Objects =
    std::vector<std::pair<decltype(SavedObject::children), std::string>>;
/// Each checkpoint's prefix and time.
using Entries = std::vector<std::pair<std::string, double>>;

ObjectGraph toGraph(const Objects &objects) {
  ObjectGraph graph;
  for (const auto &[children, key] : objects)
    graph.push_back({children, key});
  return graph;
}

nb::list fromGraph(const ObjectGraph &graph) {
  nb::list objects;
  for (const SavedObject &object : graph) {
    nb::list slots;
    for (const auto &[variable, name, value] : object.slots)
      slots.append(nb::make_tuple(variable, name, value));
    objects.append(nb::make_tuple(object.children, object.key, slots));
  }
  return objects;
}

/// Sets `object.__class__`, which Python allows only between classes that were
/// written in Python. One type must add nothing but methods to the other.
void setClass(nb::handle object, const nb::type_object &type) {
  nb::handle from = object.type();
  auto differ = [&](const char *size) {
    return !from.attr(size).equal(type.attr(size));
  };
  if (!(PyList_Check(object.ptr()) || PyDict_Check(object.ptr())) ||
      (!type.attr("__base__").is(from) && !from.attr("__base__").is(type)) ||
      differ("__basicsize__") || differ("__dictoffset__") ||
      differ("__weakrefoffset__"))
    throw nb::type_error("the two classes differ in layout");
  auto asType = [](nb::handle kind) {
    return reinterpret_cast<PyTypeObject *>(kind.ptr());
  };
  // An instance owns a reference to its type, unless that is built in.
  if (PyType_HasFeature(asType(type), Py_TPFLAGS_HEAPTYPE))
    type.inc_ref();
  Py_SET_TYPE(object.ptr(), asType(type));
  if (PyType_HasFeature(asType(from), Py_TPFLAGS_HEAPTYPE))
    from.dec_ref();
}

void bindSavedModels(nb::module_ &m) {
  m.def(
      "save_model",
      [](const std::string &folder, const Signatures &given,
         const NamedVariables &variables, const Objects &objects,
         std::string json, std::map<std::string, ConcreteFunction> functions) {
        std::map<std::string, SavedSignature> signatures;
        for (const auto &[key, signature] : given)
          signatures.try_emplace(key, signature.first, signature.second);
        saveModel(folder, signatures, variables, toGraph(objects),
                  ObjectDescription{std::move(json), std::move(functions)});
      },
      WithoutGil());

  m.def("list_signatures", listSignatures, WithoutGil());

  nb::class_<LoadedModel>(m, "LoadedModel")
      .def("__init__",
           [](LoadedModel *self, EagerSession &session, const std::string &path,
              std::vector<std::string> tags, std::string signature) {
             interruptibly([&] {
               new (self) LoadedModel(session, path,
                                      {std::move(signature), std::move(tags)});
             });
           })
      .def_prop_ro("inputs",
                   [](const LoadedModel &self) { return self.inputs(); })
      .def_prop_ro("outputs",
                   [](const LoadedModel &self) { return self.outputs(); })
      .def("function", &LoadedModel::function, WithoutGil())
      .def("variables", &LoadedModel::variables, WithoutGil())
      .def("describe_objects", &LoadedModel::describeObjects, WithoutGil())
      .def("trace", &LoadedModel::trace, WithoutGil())
      .def("tensor_at", &LoadedModel::tensorAt, WithoutGil())
      .def("with_signature", &LoadedModel::withSignature, WithoutGil())
      .def("call",
           [](const LoadedModel &self, const LoadedModel::Tensors &inputs) {
             return interruptibly([&] { return self(inputs); });
           });

  nb::class_<KerasModel>(m, "KerasModel")
      .def(
          "__init__",
          [](KerasModel *self, EagerSession &session, const std::string &path) {
            interruptibly([&] { new (self) KerasModel(session, path); });
          },
          nb::keep_alive<1, 2>())
      .def("name", &KerasModel::name)
      .def("inputs", [](const KerasModel &self) { return self.inputs(); })
      .def("outputs", [](const KerasModel &self) { return self.outputs(); })
      .def("input_keys", &KerasModel::inputKeys)
      .def("output_keys", &KerasModel::outputKeys)
      .def("variables", [](const KerasModel &self) { return self.variables(); })
      .def("call",
           [](const KerasModel &self, const Outputs &inputs, bool training) {
             return interruptibly([&] { return self(inputs, training); });
           });
}

void bindCheckpoints(nb::module_ &m) {
  nb::class_<CheckpointReader>(m, "CheckpointReader")
      .def(nb::init<const std::string &>())
      .def("keys", &CheckpointReader::keys)
      .def("describe", &CheckpointReader::describe)
      .def("read", &CheckpointReader::read, WithoutGil())
      .def("objects",
           [](const CheckpointReader &self) {
             return fromGraph(self.objects());
           })
      .def("restore", &CheckpointReader::restore, WithoutGil());
  m.def("encode_object_graph", [](const Objects &objects) {
    return encodeObjectGraph(toGraph(objects));
  });
  m.def("write_checkpoint", writeCheckpoint, WithoutGil());
  m.def("delete_checkpoint", deleteCheckpoint, WithoutGil());
  m.def("latest_checkpoint", latestCheckpoint);
  m.def("read_checkpoint_state",
        [](const std::string &folder)
            -> std::optional<std::tuple<std::string, Entries, double>> {
          std::optional<CheckpointState> state = readCheckpointState(folder);
          if (!state)
            return std::nullopt;
          Entries all;
          for (const auto &[prefix, time] : state->all)
            all.emplace_back(prefix, time);
          return std::tuple(state->latest, all, state->preservedUntil);
        });
  m.def(
      "write_checkpoint_state",
      [](const std::string &folder, const Entries &all, double preservedUntil) {
        CheckpointState state{.preservedUntil = preservedUntil};
        for (const auto &[prefix, time] : all)
          state.all.push_back({state.latest = prefix, time});
        writeCheckpointState(folder, state);
      },
      WithoutGil());
  m.def("set_class", setClass);
}

} // namespace

void bindFiles(nb::module_ &m) {
  bindSavedModels(m);
  bindCheckpoints(m);
}

} // namespace kiln::python
