// Walks a module's functions and regions. Calls are lowered in place.

#include "lib/Compiler/Lowering/Shared/ControlFlow.h"
#include "lib/Compiler/Lowering/StableHlo/Node.h"
#include "runtime/StopScope.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace kiln::lowering::hlo {
namespace {

const Rules &rules() {
  static const Rules all = [] {
    Rules result;
    for (auto add : {addElementRules, addIndexingRules, addLayoutRules,
                     addProductRules, addProgramRules, addReductionRules})
      add(result);
    return result;
  }();
  return all;
}

StringRef ruleNameOf(const Node &n) {
  return kindOf(n.op) == "custom_call"
             ? n.attribute<StringAttr>("call_target_name").getValue()
             : kindOf(n.op);
}

[[noreturn]] void refuse(const Node &n, StringRef where = "") {
  bool isCustom = kindOf(n.op) == "custom_call";
  n.b.unsupported("StableHLO's ", isCustom ? "custom call '" : "op '",
                  isCustom ? ruleNameOf(n) : n.op->getName().stripDialect(),
                  "' is not supported", where);
}

/// The function that `n` stands for, or null.
Region *calleeOf(const Node &n) {
  StringRef kind = kindOf(n.op);
  if (kind != "call" && kind != "composite")
    return nullptr;
  return &n.function(
      n.attribute<StringAttr>(kind == "call" ? "callee" : "decomposition"));
}

Frame frameForCall(const Frame &caller) {
  return {caller.b, caller.module, caller.fuel, caller.depth};
}

/// Calls `lower` on each op of a region. `Element` is a tensor or a scalar, and
/// `outer` gives that of a value from outside the region.
template <typename Element, typename Outer, typename Lower>
SmallVector<Element>
walk(Frame &frame, Region &region, ArrayRef<Element> arguments,
     DenseMap<Value, Element> &known, Outer outer, Lower lower) {
  constexpr int kMaxDepth = 128;
  Node parent(frame, region.getParentOp());
  parent.expect(region.hasOneBlock() && !region.front().empty() &&
                kindOf(&region.front().back()) == "return" &&
                region.getNumArguments() == arguments.size());
  llvm::SaveAndRestore nested(frame.depth, frame.depth + 1);
  if (frame.depth > kMaxDepth)
    frame.b.unsupported("its calls are nested more than ", kMaxDepth, " deep");
  auto define = [&](const Node &n, ValueRange values,
                    ArrayRef<Element> elements) {
    n.expect(values.size() == elements.size());
    for (auto [value, element] : llvm::zip(values, elements)) {
      Type dtype = n.dtypeOf(value.getType());
      if constexpr (std::same_as<Element, Tensor>)
        n.expect(element.dtype() == dtype &&
                 isa<RankedTensorType>(value.getType()) &&
                 element.rank() == cast<TensorType>(value.getType()).getRank());
      else
        n.expect(element.dtype() == computeTypeOf(dtype));
      known.insert_or_assign(value, element);
    }
  };
  auto operandsOf = [&](const Node &n) {
    SmallVector<Element> operands;
    for (Value value : n.op->getOperands()) {
      auto found = known.find(value);
      operands.push_back(found == known.end() ? outer(n, value)
                                              : found->second);
    }
    return operands;
  };
  define(parent, region.getArguments(), arguments);
  for (Operation &op : llvm::drop_end(region.front())) {
    runtime::StopScope::poll();
    if (--frame.fuel < 0)
      frame.b.unsupported("it has too many ops once its calls are inlined");
    Node n(frame, &op);
    define(n, op.getResults(), lower(n, operandsOf(n)));
  }
  return operandsOf({frame, &region.front().back()});
}

Tensor lowerElementwise(const Node &n, const Rules::OfScalars &formula) {
  Dims shape;
  for (const Tensor &input : n.inputs)
    if (input.rank())
      shape =
          shape.empty() ? input.shape() : n.expectShape(shape, input.shape());
  return n.b.map(shape, n.dtype(), [&](Index index) {
    return formula(n, llvm::map_to_vector(n.inputs, [&](const Tensor &input) {
                     return input(index.take_front(input.rank()));
                   }));
  });
}

/// Null unless `n` is elementwise.
const Rules::OfScalars *formulaOf(const Node &n) {
  auto found = rules().ofScalars.find(ruleNameOf(n));
  if (found == rules().ofScalars.end())
    return nullptr;
  n.expect(n.op->getNumOperands() == found->second.first);
  return &found->second.second;
}

Values valuesOf(const Tensors &tensors) {
  return {tensors.begin(), tensors.end()};
}

/// The results of a region, which must have the types of those of `n`.
Values runPart(const Node &n, size_t region, ArrayRef<Tensor> arguments) {
  Tensors results = run(n.frame, n.region(region), arguments);
  n.expect(results.size() == n.op->getNumResults());
  for (auto [i, result] : llvm::enumerate(results))
    n.expect(result.dtype() == n.dtype(i) &&
             result.rank() == n.type(i).getRank());
  return valuesOf(results);
}

Tensors lowerWhile(const Node &n) {
  n.expect(llvm::equal(n.op->getOperandTypes(), n.op->getResultTypes()));
  return tensorsOf(lowerLoop(
      n.b, valuesOf(n.inputs),
      [&](const Values &carried) {
        Tensors answer = run(n.frame, n.region(0), tensorsOf(carried));
        n.expect(answer.size() == 1);
        return isNonZero(n.b.dim(answer[0], "the condition"));
      },
      [&](const Values &carried) {
        return runPart(n, 1, tensorsOf(carried));
      }));
}

Tensors lowerBranches(const Node &n) {
  Dim index = n.b.dim(n.input(0), "the index");
  n.region(0);
  return tensorsOf(lowerChoice(
      n.b, n.op->getNumRegions(), kindOf(n.op) == "if" ? 1 - index : index,
      [&](size_t which) { return runPart(n, which, {}); }));
}

Tensors lowerShapeAssertion(const Node &n) {
  Dims details;
  for (const Tensor &detail : llvm::drop_begin(n.inputs, !n.inputs.empty()))
    details.push_back(n.b.dim(detail, "a size"));
  n.b.require(n.b.dim(n.input(0), "the condition") - 1,
              n.attribute<StringAttr>("error_message").getValue(),
              " The sizes are ", details);
  return {};
}

} // namespace

Tensors run(Frame &frame, Region &region, ArrayRef<Tensor> arguments) {
  auto undefined = [](const Node &n, Value) {
    n.expect(false);
    return Tensor();
  };
  auto lower = [&](Node &n, Tensors inputs) -> Tensors {
    n.inputs = std::move(inputs);
    if (Region *callee = calleeOf(n)) {
      Frame inner = frameForCall(frame);
      return run(inner, *callee, n.inputs);
    }
    if (auto rule = rules().ofTensors.find(ruleNameOf(n));
        rule != rules().ofTensors.end())
      return rule->second(n);
    if (const Rules::OfScalars *formula = formulaOf(n))
      return {lowerElementwise(n, *formula)};
    refuse(n);
  };
  Tensors results =
      walk(frame, region, arguments, frame.tensors, undefined, lower);
  for (Value argument : region.getArguments())
    frame.tensors.erase(argument);
  for (Operation &op : region.front())
    for (Value result : op.getResults())
      frame.tensors.erase(result);
  return results;
}

Scalars evaluate(Frame &frame, Region &region, ArrayRef<Scalar> arguments) {
  auto captured = [&](const Node &n, Value value) {
    Tensor tensor = frame.tensors.lookup(value);
    n.expect(tensor && tensor.rank() == 0);
    return tensor();
  };
  auto lower = [&](const Node &n, const Scalars &inputs) -> Scalars {
    if (Region *callee = calleeOf(n)) {
      Frame inner = frameForCall(frame);
      return evaluate(inner, *callee, inputs);
    }
    const Rules::OfScalars *formula = formulaOf(n);
    if (!formula || n.type().getRank())
      refuse(n, " in a reduction, a scatter or a comparison");
    return {convert(convert((*formula)(n, inputs), n.dtype()),
                    computeTypeOf(n.dtype()))};
  };
  DenseMap<Value, Scalar> known;
  return walk(frame, region, arguments, known, captured, lower);
}

void addProgramRules(Rules &rules) {
  rules.add({"while"}, lowerWhile);
  rules.add({"if", "case"}, lowerBranches);
  rules.add({"shape_assertion"}, lowerShapeAssertion);
  rules.add({"optimization_barrier", "Sharding"},
            [](const Node &n) { return n.inputs; });
}

} // namespace kiln::lowering::hlo
