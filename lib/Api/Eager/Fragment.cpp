#include "lib/Api/Eager/Fragment.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/TensorProto.h"

namespace kiln::eager {
namespace {

/// The position of `item` among the first `count` of `items`, or else at the
/// end, where it is added.
template <typename T>
int positionOf(llvm::SmallVectorImpl<T> &items, T item, size_t count) {
  for (size_t i = 0; i < count; ++i)
    if (items[i] == item)
      return static_cast<int>(i);
  items.push_back(item);
  return static_cast<int>(items.size()) - 1;
}

bool isTensor(proto::DataType type) {
  return type != proto::DT_VARIANT && type != proto::DT_RESOURCE;
}

} // namespace

void Fragment::runAlone(Executor &executor, Node &node,
                        llvm::ArrayRef<Input> inputs) {
  const model::DataTypes &types = node.kind->results.types;
  if (node.recipeSize && llvm::none_of(types, isTensor))
    return;
  Fragment fragment;
  fragment.addRecipes(inputs);
  fragment.add(node, inputs);
  fragment.fetch(node);
  fragment.run(executor);
}

void Fragment::addRecipes(llvm::ArrayRef<Input> inputs) {
  for (const Input &input : inputs) {
    if (input.type() != proto::DT_VARIANT ||
        llvm::is_contained(ops, input.node))
      continue;
    auto earlier = llvm::to_vector_of<Input, 4>(input.node->recipe);
    hasRecipes = true;
    addRecipes(earlier);
    add(*input.node, earlier);
  }
}

Fragment::Source Fragment::sourceOf(const Input &input, size_t earlierFeeds) {
  for (size_t i = ops.size(); i--;)
    if (ops[i] == input.node)
      return {Source::Op, static_cast<int>(i), input.index};
  if (const Resource *resource = input.node->resource.get())
    return {Source::Handle, positionOf(handles, resource, handles.size())};
  return {Source::Feed, positionOf(feeds, &input.value(), earlierFeeds)};
}

void Fragment::add(const Node &node, llvm::ArrayRef<Input> inputs) {
  // Within one op no feed is shared, so `x + x` is the program of `x + y`.
  size_t earlierFeeds = feeds.size();
  for (const Input &input : inputs)
    sources.push_back(sourceOf(input, earlierFeeds));
  ops.push_back(&node);
}

/// Every program locks variables in the order of their names, so the arguments
/// must have the order of the real ones.
void Fragment::bindVariables() {
  for (const Resource *handle : handles) {
    ranks.push_back(handle->variable ? handle->rank() : 0);
    if (handle->variable)
      positionOf(variables, handle->variable.get(), variables.size());
  }
  std::ranges::sort(variables, {}, &runtime::Variable::name);
}

Key Fragment::key() const {
  Key key;
  key.add(ops.size());
  key.add(hasRecipes);
  key.add(ops.back()->place);
  for (const Node *op : ops) {
    key.add(op->kind->id);
    if (hasRecipes)
      key.addText(op->label);
  }
  for (const Source &source : sources) {
    key.add(source.number * 4 + source.from);
    key.add(source.index);
  }
  for (auto [handle, rank] : llvm::zip(handles, ranks)) {
    key.add(handle->variable ? 0 : handle->id);
    key.add(llvm::find(variables, handle->variable.get()) - variables.begin());
    key.add(handle->dtype);
    key.add(rank);
  }
  for (const Fetch &fetch : fetched)
    key.add(fetch.op);
  return key;
}

/// A program serves ops of any label, so its errors leave the op unnamed. With
/// recipes, only the program knows which op failed, and so it has the labels.
///
/// The name of a random op also names its stream of numbers. As in TensorFlow,
/// ops share one if they have the same dtypes and seeds.
std::string Fragment::nameOfOp(size_t number) const {
  const OpKind &kind = *ops[number]->kind;
  if (hasRecipes)
    return model::asNodeName(ops[number]->label);
  std::string name = kind.type();
  if (kind.is(tf::Fact::Random)) {
    const tf::OpDef &def = *tf::findOpDef(kind.type());
    for (const auto *args : {&def.inputs, &def.outputs})
      for (proto::DataType type : model::dataTypesOf(kind.node, *args))
        name += "." + std::to_string(type);
  }
  return tf::unnamed(
      name + (number + 1 == ops.size() ? "" : "_" + std::to_string(number)));
}

proto::NodeDef Fragment::handleNode(size_t number) const {
  proto::NodeDef node = handles[number]->creator;
  runtime::Variable *variable = handles[number]->variable.get();
  if (!variable)
    return node;
  auto &attrs = *node.mutable_attr();
  node.set_name(tf::unnamed("variable_" + std::to_string(number)));
  attrs["container"].set_s(std::string(runtime::kArgumentContainer));
  attrs["shared_name"].set_s(
      std::to_string(llvm::find(variables, variable) - variables.begin()));
  *attrs["shape"].mutable_shape() = formats::toProto(Shape(ranks[number], -1));
  return node;
}

execution::Task Fragment::describe() const {
  model::GraphWriter writer;
  model::GraphWriter::Body body = writer.body();
  model::Request request;
  // By `Source::From`, and then by number.
  std::array<std::vector<model::GraphWriter::Tensors>, 3> outputs;
  for (auto [i, feed] : llvm::enumerate(feeds)) {
    std::string name = writer.addPlaceholder("input_" + std::to_string(i),
                                             formats::toProto(feed->dtype()));
    request.feeds.push_back({name, feed->dtype()});
    outputs[Source::Feed].push_back({name});
  }
  for (size_t i = 0; i < handles.size(); ++i) {
    proto::NodeDef node = handleNode(i);
    outputs[Source::Handle].push_back(
        body.add(node, writer.claim(node.name())));
  }
  const Source *source = sources.begin();
  for (auto [i, op] : llvm::enumerate(ops)) {
    model::GraphWriter::Tensors inputs;
    for (int left = llvm::sum_of(op->kind->inputCounts); left; --left, ++source)
      inputs.push_back(outputs[source->from][source->number][source->index]);
    request.targets = {writer.claim(nameOfOp(i))};
    outputs[Source::Op].push_back(
        body.add(op->kind->node, request.targets.front(), inputs));
  }
  for (const auto &[node, op] : fetched)
    for (auto [type, name] :
         llvm::zip(node->results().types, outputs[Source::Op][op]))
      if (isTensor(type))
        request.fetches.push_back(name);
  // A lone op meets many sizes, and may run only a few times. A longer trace is
  // usually a loop's.
  bool isLone = ops.size() == 1;
  execution::Task task = Executor::taskFor(
      std::move(writer.graph), "", std::move(request),
      isLone ? ShapePolicy::Dynamic : ShapePolicy::Auto, ops.back()->place);
  task.makesDrafts = isLone;
  return task;
}

/// What the program's errors leave out.
std::string Fragment::describeOp() const {
  std::string text = hasRecipes ? "" : ops.back()->describe();
  for (const Resource *handle : handles)
    if (handle->variable)
      return text + (text.empty() ? "" : " on ") + "variable '" +
             handle->variable->name() + "'";
  return text;
}

void Fragment::run(Executor &executor) {
  if (!handles.empty())
    bindVariables();
  std::vector<Tensor> results;
  try {
    results =
        executor.run(*executor.plans.get(key(), [&] { return describe(); }),
                     feeds, variables);
  } catch (const Error &error) {
    throw formats::locate(describeOp(), error);
  }
  if (fetched.size() == 1 &&
      results.size() == fetched[0].node->results().types.size()) {
    fetched[0].node->values = std::move(results);
    return;
  }
  auto result = results.begin();
  for (const Fetch &fetch : fetched)
    for (proto::DataType type : fetch.node->results().types)
      fetch.node->values.push_back(isTensor(type) ? std::move(*result++)
                                                  : Tensor());
}

} // namespace kiln::eager
