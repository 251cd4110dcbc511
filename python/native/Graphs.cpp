// Graphs, their sessions and their savers.

#include "python/native/Bindings.h"

#include "kiln/GraphDef.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

namespace kiln::python {
namespace {

using NamedOutputs = std::map<std::string, Output>;

void bindGraphDef(nb::module_ &m) {
  m.def("list_nodes", [](const nb::bytes &graph) {
    nb::list nodes;
    for (const NodeSummary &node : listNodes(viewOf(graph)))
      nodes.append(
          nb::make_tuple(node.name, node.op, node.inputs, node.device));
    return nodes;
  });
  m.def("graph_def_to_text",
        [](const nb::bytes &graph) { return graphDefToText(viewOf(graph)); });
  m.def("write_graph_def",
        [](const nb::bytes &graph, const std::string &path, bool asText) {
          writeGraphDef(viewOf(graph), path,
                        asText ? GraphFormat::Text : GraphFormat::Binary);
        });
}

struct GraphScope {
  GraphScope(const Graph &graph, std::string prefix,
             std::vector<Operation> predecessors) {
    scope.emplace(graph, std::move(prefix), std::move(predecessors));
  }
  std::optional<Graph::Scope> scope;
};

void bindGraph(nb::module_ &m) {
  nb::class_<GraphScope>(m, "GraphScope")
      .def(nb::init<const Graph &, std::string, std::vector<Operation>>())
      .def("exit", [](GraphScope &self) { self.scope.reset(); });
  nb::class_<Graph, ExecutionEnvironment>(m, "Graph")
      .def(nb::init<>())
      .def("_gradients", &Graph::addGradients, WithoutGil())
      .def("_collections",
           [](const Graph &self) {
             nb::dict all;
             for (const auto &[key, items] : self.collections())
               all[key.c_str()] = nb::make_tuple(items.variables, items.nodes);
             return all;
           })
      .def("_set_collection",
           [](Graph &self, const std::string &key,
              std::vector<Variable> variables, std::vector<std::string> nodes) {
             self.setCollection(key, {std::move(variables), std::move(nodes)});
           })
      .def("_operations", &Graph::operations)
      .def("_operation", &Graph::operation)
      .def("_serialize",
           [](const Graph &self) { return toBytes(self.toGraphDef()); })
      .def("_import",
           [](Graph &self, const nb::bytes &graph, std::string prefix,
              NamedOutputs inputMap) {
             std::string_view bytes = viewOf(graph);
             Unlocked unlocked;
             return self.importGraphDef(
                 bytes, {std::move(prefix), std::move(inputMap)});
           })
      .def(
          "_import_meta_graph",
          [](Graph &self, const std::string &path, std::string prefix,
             NamedOutputs inputMap) {
            return importMetaGraph(self, path,
                                   {std::move(prefix), std::move(inputMap)});
          },
          WithoutGil());
}

void bindSession(nb::module_ &m) {
  nb::class_<Session>(m, "Session")
      .def("__init__",
           [](Session *self, const Graph &graph, int threads,
              bool allowSoftPlacement, const std::string &precision) {
             new (self)
                 Session(graph, {.threads = threads,
                                 .allowSoftPlacement = allowSoftPlacement,
                                 .precision = precisionNamed(precision)});
           })
      .def("run",
           [](Session &self, const Feeds &feeds,
              const std::vector<std::string> &fetches,
              std::vector<std::string> targets, std::optional<double> timeout) {
             if (PyErr_CheckSignals())
               throw nb::python_error();
             Unlocked unlocked;
             RunOptions options{.targets = std::move(targets),
                                .cancellation = unlocked.interruption.listen()};
             if (timeout)
               options.timeout = Milliseconds(*timeout);
             return self.run(feeds, fetches, options);
           })
      .def("close", &Session::close, WithoutGil());

  nb::class_<Saver>(m, "Saver")
      .def("__init__",
           [](Saver *self, const Graph &graph, NamedOutputs variables,
              int maxToKeep) {
             new (self) Saver(graph, {std::move(variables), maxToKeep});
           })
      .def("save", &Saver::save, WithoutGil())
      .def("restore", &Saver::restore, WithoutGil())
      .def(
          "export_meta_graph",
          [](const Saver &self, const std::string &path, bool asText) {
            self.exportMetaGraph(path, asText ? GraphFormat::Text
                                              : GraphFormat::Binary);
          },
          WithoutGil())
      .def(
          "export_frozen_graph",
          [](const Saver &self, const Session &session, const std::string &path,
             const std::vector<Output> &outputs) {
            self.exportFrozenGraph(session, path, outputs);
          },
          WithoutGil());
}

} // namespace

void bindGraphs(nb::module_ &m) {
  bindGraphDef(m);
  bindGraph(m);
  bindSession(m);
}

} // namespace kiln::python
