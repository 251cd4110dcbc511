// The part of `TraceWriter` that writes branches and loops, in the form that
// TensorFlow gives them, so that it can differentiate them too.

#include "lib/Api/Eager/TraceGraph.h"
#include "lib/Model/Formats/TensorProto.h"

namespace kiln::eager {
namespace {

using model::attr;

void describe(proto::NodeDef &node, const char *types,
              llvm::ArrayRef<Argument> tensors, bool areOutputs) {
  auto &list = *attr(node, types).mutable_list();
  for (const Argument &tensor : tensors)
    list.add_type(tensor.type);
  if (!areOutputs)
    return;
  auto &shapes = *attr(node, "output_shapes").mutable_list();
  for (const Argument &tensor : tensors)
    *shapes.add_shape() =
        formats::toProto(tensor.held ? Shape() : tensor.shape.sizes());
}

Tensor vectorOf(const Shape &sizes) {
  return Tensor::of<int32_t>({std::ssize(sizes)},
                             std::vector<int32_t>(sizes.begin(), sizes.end()));
}

Tensor scalarOf(int32_t number) { return Tensor::of<int32_t>({}, {number}); }

} // namespace

TraceWriter::Tensors TraceWriter::addOp(
    Body &body, const char *type, llvm::ArrayRef<std::string> inputs,
    std::initializer_list<std::pair<const char *, proto::DataType>> types) {
  proto::NodeDef node;
  node.set_op(type);
  for (auto [name, dtype] : types)
    attr(node, name).set_type(dtype);
  return body.add(std::move(node), writer.claim(type), inputs);
}

TraceWriter::Tensors TraceWriter::addBranch(const Trace &trace,
                                            const Step &step,
                                            const std::string &name,
                                            const Tensors &inputs, Body &body) {
  std::vector<Argument> arguments, results;
  for (Port input : llvm::drop_begin(step.inputs))
    arguments.push_back(Argument::at(trace, input));
  for (auto [type, shape] : llvm::zip(step.kind->results.types, step.shapes))
    results.push_back({type, shape});
  proto::NodeDef node;
  node.set_op("If");
  node.set_device(step.device);
  attr(node, "Tcond").set_type(proto::DT_BOOL);
  describe(node, "Tin", arguments, false);
  describe(node, "Tout", results, true);
  for (auto [role, side] :
       llvm::zip(std::array{"then_branch", "else_branch"}, step.bodies))
    attr(node, role)
        .mutable_func()
        ->set_name(addFunction(std::string("traced_") + role, *side, arguments,
                               [&](Body &nodes, const Tensors &given) {
                                 return addSteps(*side, given, "", nodes);
                               }));
  return body.add(std::move(node), name, inputs, step.kind->effect);
}

/// The loop carries its counter, TensorFlow's limit on that, the values, the
/// captures, and then a list or a tensor for each that is kept.
TraceWriter::Tensors TraceWriter::addLoop(const Trace &trace, const Step &step,
                                          const std::string &name,
                                          const Tensors &inputs, Body &body) {
  constexpr size_t kFirst = 2;
  size_t count = step.numValues();
  const Trace &test = *step.bodies[0], &repeated = *step.bodies[1];
  std::string none = addConstant(body, name + "/none", scalarOf(-1));
  Tensors initial{addConstant(body, name + "/zero", scalarOf(0)), none};
  std::vector<Argument> carried(kFirst, {proto::DT_INT32, Shape()});
  llvm::append_range(initial, inputs);
  for (auto [i, input] : llvm::enumerate(step.inputs))
    carried.push_back(
        i < count ? Argument{step.type(static_cast<int>(i)), step.shapes[i]}
                  : Argument::at(trace, input));
  Tensors itemShapes;
  for (auto [form, port] :
       llvm::zip(step.kept, llvm::drop_begin(repeated.results, count))) {
    Argument item = Argument::at(repeated, port);
    Shape sizes = *item.shape.sizes();
    if (form == Kept::Last)
      std::ranges::replace(sizes, -1, 1);
    std::string shape = itemShapes.emplace_back(
        addConstant(body, name + "/shape", vectorOf(sizes)));
    carried.push_back(
        form == Kept::Last ? item : Argument{proto::DT_VARIANT, Shape()});
    initial.append(
        form == Kept::Last
            ? addOp(
                  body, "Fill",
                  {shape, addConstant(body, name + "/zero",
                                      Tensor(formats::toDType(item.type), {}))},
                  {{"T", item.type}, {"index_type", proto::DT_INT32}})
            : addOp(body, "EmptyTensorList", {shape, none},
                    {{"element_dtype", item.type},
                     {"shape_type", proto::DT_INT32}}));
  }

  auto fillTest = [&](Body &nodes, const Tensors &now) {
    return addSteps(test, llvm::ArrayRef(now).drop_front(kFirst), "", nodes);
  };
  auto fillBody = [&](Body &nodes, const Tensors &now) {
    Results given =
        addSteps(repeated, llvm::ArrayRef(now).drop_front(kFirst), "", nodes);
    Results next;
    for (auto [tensor, argument] : llvm::zip(now, carried))
      next.push_back({tensor, argument.type});
    next[0].tensor =
        addOp(nodes, "AddV2", {now[0], addConstant(nodes, "one", scalarOf(1))},
              {{"T", proto::DT_INT32}})[0];
    std::copy_n(given.begin(), count, next.begin() + kFirst);
    for (auto [form, item, store] :
         llvm::zip(step.kept, llvm::drop_begin(given, count),
                   llvm::drop_begin(next, kFirst + inputs.size())))
      store.tensor =
          form == Kept::Last
              ? item.tensor
              : addOp(nodes, "TensorListPushBack", {store.tensor, item.tensor},
                      {{"element_dtype", item.type}})[0];
    return next;
  };
  proto::NodeDef node;
  node.set_op("While");
  node.set_device(step.device);
  describe(node, "T", carried, true);
  attr(node, "parallel_iterations").set_i(1);
  attr(node, "cond")
      .mutable_func()
      ->set_name(addFunction("traced_cond", test, carried, fillTest));
  attr(node, "body")
      .mutable_func()
      ->set_name(addFunction("traced_body", repeated, carried, fillBody));
  Tensors last = body.add(std::move(node), name, initial, step.kind->effect);

  Tensors outputs(llvm::ArrayRef(last).slice(kFirst, count));
  outputs.push_back(last[0]);
  for (auto [i, form, store, shape] : llvm::enumerate(
           step.kept, llvm::drop_begin(last, kFirst + inputs.size()),
           itemShapes)) {
    proto::DataType type = step.type(static_cast<int>(count + 1 + i));
    if (form == Kept::Last)
      outputs.push_back(store);
    else if (form == Kept::Stacked)
      outputs.append(addOp(body, "TensorListStack", {store, shape},
                           {{"element_dtype", type}}));
    else
      outputs.push_back(addOp(
          body, "TensorListConcatV2",
          {store, shape,
           addConstant(body, name + "/lengths", Tensor(DType::Int64, {0}))},
          {{"element_dtype", type}, {"shape_type", proto::DT_INT32}})[0]);
  }
  return outputs;
}

} // namespace kiln::eager
