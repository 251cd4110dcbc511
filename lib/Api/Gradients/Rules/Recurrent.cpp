// The fused cells. As in TensorFlow, their gradient ops ignore `cell_clip`.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// The outputs of an LSTM that are its state. The others are saved gates.
constexpr int kCell = 1, kHidden = 6;
constexpr int kGruHidden = 3;

void requireOnly(const Backward &b, std::initializer_list<int> states) {
  for (int i = 0; i < b.op.numOutputs(); ++i)
    if (b.upstream[i] && std::ranges::count(states, i) == 0)
      throw Error(Code::Unimplemented,
                  "only the cell's state has a gradient, and output " +
                      std::to_string(i) + " is not part of that");
}

/// The op's inputs, its first `saved` outputs, and the gradients of `states`.
std::vector<Output> gradientInputs(const Backward &b, int saved,
                                   std::initializer_list<int> states) {
  requireOnly(b, states);
  std::vector<Output> inputs(b.inputs.begin(), b.inputs.end());
  for (int i = 0; i < saved; ++i)
    inputs.push_back(b.output(i));
  for (int state : states)
    inputs.push_back(b.grad(state));
  return inputs;
}

Operation lstmGradient(const Backward &b, const char *type, int saved) {
  OperationBuilder builder = b.ops.opBuilder(type);
  for (const Output &input : gradientInputs(b, saved, {kCell, kHidden}))
    builder.addInput(input);
  return builder.setAttr("use_peephole", b.attr("use_peephole", false)).build();
}

/// For weights that multiply the input and the state, side by side.
Output weightsGradient(const Ops &ops, const Output &x, const Output &state,
                       const Output &gates) {
  return ops.MatMul(ops.ConcatV2({x, state}, ops.constant(1)), gates,
                    {.transpose_a = true});
}

Gradients lstmCell(const Backward &b) {
  const Output &x = b.input(0), &h = b.input(2), &w = b.input(3);
  Operation op = lstmGradient(b, "LSTMBlockCellGrad", kHidden);
  Output gates = op.output(1);
  Gradients gradients{{},           op.output(0), {},           {},
                      op.output(2), op.output(3), op.output(4), {}};
  if (b.wants(0) || b.wants(2)) {
    Integers widths{shapeOf(x).from(1), shapeOf(h).from(1)};
    std::vector<Output> parts =
        b.ops.SplitV(b.ops.MatMul(gates, w, {.transpose_b = true}),
                     widths.vector(b.ops), b.ops.constant(1), 2);
    gradients[0] = parts[0];
    gradients[2] = parts[1];
  }
  if (b.wants(3))
    gradients[3] = weightsGradient(b.ops, x, h, gates);
  if (b.wants(7))
    gradients[7] = b.ops.BiasAddGrad(gates);
  return gradients;
}

Gradients blockLstm(const Backward &b) {
  Operation op = lstmGradient(
      b, b.op.type() == "BlockLSTM" ? "BlockLSTMGrad" : "BlockLSTMGradV2",
      kHidden + 1);
  Gradients gradients(1);
  for (int i = 0; i < op.numOutputs(); ++i)
    gradients.emplace_back(op.output(i));
  return gradients;
}

Gradients gruCell(const Backward &b) {
  const Output &x = b.input(0), &h = b.input(1);
  Operation op = buildLike(b, "GRUBlockCellGrad",
                           gradientInputs(b, kGruHidden, {kGruHidden}), {});
  Output candidate = op.output(2), gates = op.output(3), reset = b.output(0);
  Gradients gradients{op.output(0), op.output(1), {}, {}, {}, {}};
  if (b.wants(2))
    gradients[2] = weightsGradient(b.ops, x, h, gates);
  if (b.wants(3))
    gradients[3] = weightsGradient(b.ops, x, h * reset, candidate);
  if (b.wants(4))
    gradients[4] = b.ops.BiasAddGrad(gates);
  if (b.wants(5))
    gradients[5] = b.ops.BiasAddGrad(candidate);
  return gradients;
}

} // namespace

void addRecurrentRules(Rules &rules) {
  rules["LSTMBlockCell"] = lstmCell;
  rules["BlockLSTM"] = rules["BlockLSTMV2"] = blockLstm;
  rules["GRUBlockCell"] = gruCell;
}

} // namespace kiln::gradients
