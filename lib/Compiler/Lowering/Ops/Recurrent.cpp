// The formulas of a cell work on one step or on all steps at once, so the loop
// over time holds only what depends on the step before.

#include "dialects/tf/RecurrentOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Window.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

using Tensors = SmallVector<Tensor>;

Tensor sigmoidOf(const Tensor &x) {
  return x.builder().elementwise([](Scalar y) { return 1 / (1 + exp(-y)); }, x);
}

Tensor tanhOf(const Tensor &x) {
  return x.builder().elementwise(
      [](Scalar y) { return y.apply<math::TanhOp>(); }, x);
}

/// The derivatives, from the functions' results.
Tensor sigmoidSlope(const Tensor &y) {
  return y.builder().elementwise([](Scalar z) { return z * (1 - z); }, y);
}

Tensor tanhSlope(const Tensor &y) {
  return y.builder().elementwise([](Scalar z) { return 1 - z * z; }, y);
}

/// `x` times a matrix, along the last axis of `x`.
Tensor times(const Tensor &x, const Tensor &matrix) {
  TensorBuilder &b = x.builder();
  Dims shape = x.shape();
  shape.back() = matrix.dim(1);
  return b.map(shape, x.dtype(), [&](Index i) {
    return b.reduce(Combiner::Sum, {matrix.dim(0)}, [&](Index k) {
      return x(chain({i.drop_back(), k})) * matrix({k[0], i.back()});
    });
  });
}

Tensor transposed(const Tensor &matrix) {
  return matrix.builder().transpose(matrix, {1, 0});
}

/// Sums over all axes but the last.
Tensor sumRows(const Tensor &x) {
  return x.builder().reduce(
      Combiner::Sum, x, llvm::to_vector<4>(llvm::seq(x.rank() - 1)), DropDims);
}

/// Weights, split into those of the input and those of the state.
struct Weights {
  Tensor input, state;
};

/// The sizes of a cell, against which it checks its operands. Those come in
/// their compute type.
class Cell {
public:
  template <typename Op>
  Cell(TensorBuilder &b, Op op)
      : b(b), dtype(dtypeOf(op.getX())),
        x(b.widen(b.get(
            op.getX(), requires { op.getSeqLenMax(); } ? 3 : 2, "x"))),
        batch(x.dim(-2)), inputs(x.dim(-1)),
        units(b.get(op.getHPrev(), 2, "h_prev").dim(1)),
        hPrev(get(op.getHPrev(), "h_prev", {batch, units})) {
    if constexpr (requires { op.getSeqLenMax(); }) {
      allSteps = x.dim(0);
      steps = b.sizes(b.get(op.getSeqLenMax(), 0, "seq_len_max")).front();
      b.require(*allSteps - steps, "seq_len_max is ", steps, ", but x has ",
                *allSteps, " steps");
      x = usedSteps(x);
    }
  }

  Tensor get(Value value, StringRef role, const Dims &shape) const {
    Tensor tensor = b.get(value);
    b.requireSameShape(tensor.shape(), shape, role, " has shape ",
                       tensor.shape(), ", not ", shape);
    return b.widen(b.reshape(tensor, shape));
  }
  /// An operand with a state for each step that the op takes.
  Tensor states(Value value, StringRef role) const {
    if (!allSteps)
      return get(value, role, hPrev.shape());
    return usedSteps(get(value, role, {*allSteps, batch, units}));
  }
  Weights weights(Value value, StringRef role, int64_t gates) const {
    Dim width = gates * units;
    Tensor w = get(value, role, {inputs + units, width});
    return {b.slice(w, {0, 0}, {inputs, width}),
            b.slice(w, {inputs, 0}, {units, width})};
  }
  /// One of the gates that lie side by side along the last axis.
  Tensor gate(const Tensor &gates, int64_t number) const {
    Dims offsets(gates.rank()), shape = gates.shape();
    offsets.back() = number * units;
    shape.back() = units;
    return b.slice(gates, offsets, shape);
  }
  /// In the op's dtype, and with zeros for the steps of a sequence not taken.
  Tensors finish(Tensors results) const {
    for (Tensor &each : results) {
      each = b.cast(each, dtype);
      if (each.rank() == 3 && steps != *allSteps)
        each = b.insert(b.full({*allSteps, batch, each.dim(2)}, dtype, 0), each,
                        Dims(3));
    }
    return results;
  }

  TensorBuilder &b;
  Type dtype;
  Tensor x;
  Dim batch, inputs, units, steps;
  Tensor hPrev;

private:
  Tensor usedSteps(const Tensor &all) const {
    return b.slice(all, Dims(3), {steps, batch, all.dim(2)});
  }

  std::optional<Dim> allSteps;
};

/// The values that an LSTM saves for its gradient.
struct Activations {
  Tensor i, cs, f, o, ci, co;
};

struct GateGradients {
  Tensor gates, csPrev;
};

class Lstm : public Cell {
public:
  template <typename Op>
  Lstm(TensorBuilder &b, Op op)
      : Cell(b, op), csPrev(get(op.getCsPrev(), "cs_prev", hPrev.shape())),
        w(weights(op.getW(), "w", 4)), bias(get(op.getB(), "b", {4 * units})) {
    if (op.getUsePeephole()) {
      wci = get(op.getWci(), "wci", {units});
      wcf = get(op.getWcf(), "wcf", {units});
      wco = get(op.getWco(), "wco", {units});
    }
    if (isa<tf::BlockLSTMV2Op, tf::BlockLSTMGradV2Op>(*op))
      std::swap(cellGate, forgetGate);
    if constexpr (requires { op.getForgetBias(); })
      forgetBias = op.getForgetBias().convertToDouble();
    if constexpr (requires { op.getCellClip(); })
      clip = op.getCellClip().convertToDouble();
  }

  Activations activate(const Tensor &gates, const Tensor &before) const {
    Activations a;
    Tensor forget = gate(gates, forgetGate) + b.full({}, x.dtype(), forgetBias);
    a.i = sigmoidOf(peep(gate(gates, 0), before, wci));
    a.f = sigmoidOf(peep(forget, before, wcf));
    a.ci = tanhOf(gate(gates, cellGate));
    a.cs = a.ci * a.i + a.f * before;
    if (clip > 0)
      a.cs = b.elementwise(
          [&](Scalar cs) { return maximum(minimum(cs, clip), -clip); }, a.cs);
    a.o = sigmoidOf(peep(gate(gates, 3), a.cs, wco));
    a.co = tanhOf(a.cs);
    return a;
  }

  GateGradients differentiate(const Activations &a, const Tensor &before,
                              const Tensor &dcsNext, const Tensor &dh) const {
    std::array<Tensor, 4> d;
    d[3] = sigmoidSlope(a.o) * dh * a.co;
    Tensor dcs = peep(tanhSlope(a.co) * dh * a.o + dcsNext, d[3], wco);
    d[0] = sigmoidSlope(a.i) * dcs * a.ci;
    d[cellGate] = tanhSlope(a.ci) * dcs * a.i;
    d[forgetGate] = sigmoidSlope(a.f) * dcs * before;
    return {b.concat(d, 1),
            peep(peep(dcs * a.f, d[0], wci), d[forgetGate], wcf)};
  }

  Tensors peepholeGradients(const Tensor &dGates, const Tensor &before,
                            const Tensor &after) const {
    if (!wci)
      return Tensors(3, b.full({units}, x.dtype(), 0));
    return {sumRows(gate(dGates, 0) * before),
            sumRows(gate(dGates, forgetGate) * before),
            sumRows(gate(dGates, 3) * after)};
  }

  template <typename Op> Activations saved(Op op) const {
    return {states(op.getI(), "i"),   states(op.getCs(), "cs"),
            states(op.getF(), "f"),   states(op.getO(), "o"),
            states(op.getCi(), "ci"), states(op.getCo(), "co")};
  }
  Tensors results(const Activations &a) const {
    return finish({a.i, a.cs, a.f, a.o, a.ci, a.co, a.o * a.co});
  }

  Tensor csPrev;
  Weights w;
  Tensor bias;

private:
  static Tensor peep(const Tensor &sum, const Tensor &state,
                     const Tensor &weight) {
    return weight ? sum + state * weight : sum;
  }

  /// Null without peepholes.
  Tensor wci, wcf, wco;
  int64_t cellGate = 1, forgetGate = 2;
  double forgetBias = 0, clip = 0;
};

/// A loop of the host program, whose body keeps the shapes of its values.
Tensors repeat(TensorBuilder &b, const Dim &count, Tensors values,
               function_ref<Tensors(const Dim &, ArrayRef<Tensor>)> body) {
  if (count == 0)
    return values;
  Type i64 = b.builder.getI64Type();
  auto unwrap = [](const Tensors &tensors) {
    return llvm::map_to_vector(tensors, std::mem_fn(&Tensor::value));
  };
  auto wrap = [&](ValueRange range) {
    return Tensors(
        llvm::map_range(range, [&](Value each) { return Tensor(b, each); }));
  };
  values.push_back(b.full({}, i64, 0));
  SmallVector<Value> initial = unwrap(values);
  auto types = llvm::to_vector(ValueRange(initial).getTypes());
  auto loop = scf::WhileOp::create(b.builder, types, initial);
  auto enter = [&](Region &region) {
    SmallVector<Location> locations(types.size(), loop.getLoc());
    values = wrap(
        b.builder.createBlock(&region, {}, types, locations)->getArguments());
    return b.dim(values.pop_back_val(), "the step");
  };
  Dim step = enter(loop.getAfter());
  values = body(step, values);
  values.push_back(b.fromDims({step + 1}, {}, i64));
  scf::YieldOp::create(b.builder, unwrap(values));

  Dim done = 1 - isNonZero(count - enter(loop.getBefore()));
  scf::ConditionOp::create(b.builder,
                           exec::IsZeroOp::create(b.builder, ArrayRef(done)),
                           loop.getBeforeArguments());
  b.builder.setInsertionPointAfter(loop);
  return wrap(loop.getResults().drop_back());
}

Tensor withStep(const Tensor &sequence, const Dim &step, const Tensor &value) {
  TensorBuilder &b = value.builder();
  return b.insert(sequence, b.expandDims(value, 0), {step, 0, 0});
}

/// For each step, the state before it.
Tensor delayed(const Tensor &first, const Tensor &sequence) {
  TensorBuilder &b = first.builder();
  return b.map(sequence.shape(), sequence.dtype(), [&](Index i) {
    return select(b.scalar(i[0], b.builder.getI64Type()) == 0,
                  first(i.drop_front()),
                  sequence({max(i[0] - 1, 0), i[1], i[2]}));
  });
}

Tensors lowerLstmCell(TensorBuilder &b, tf::LSTMBlockCellOp op) {
  Lstm cell(b, op);
  Tensor gates = times(cell.x, cell.w.input) + cell.bias;
  return cell.results(
      cell.activate(gates + times(cell.hPrev, cell.w.state), cell.csPrev));
}

template <typename Op> Tensors lowerBlockLstm(TensorBuilder &b, Op op) {
  Lstm cell(b, op);
  Tensor fromInput = times(cell.x, cell.w.input) + cell.bias;
  Tensor allGates = b.empty(fromInput.shape(), fromInput.dtype());
  Tensor allCs = b.empty({cell.steps, cell.batch, cell.units}, cell.x.dtype());
  auto step = [&](const Dim &t, ArrayRef<Tensor> state) -> Tensors {
    Tensor gates = b.take(fromInput, 0, t) + times(state[1], cell.w.state);
    Activations a = cell.activate(gates, state[0]);
    return {a.cs, a.o * a.co, withStep(state[2], t, gates),
            withStep(state[3], t, a.cs)};
  };
  Tensors last =
      repeat(b, cell.steps, {cell.csPrev, cell.hPrev, allGates, allCs}, step);
  return cell.results(cell.activate(last[2], delayed(cell.csPrev, last[3])));
}

Tensors lowerLstmCellGrad(TensorBuilder &b, tf::LSTMBlockCellGradOp op) {
  Lstm cell(b, op);
  Activations a = cell.saved(op);
  GateGradients d =
      cell.differentiate(a, cell.csPrev, cell.states(op.getCsGrad(), "cs_grad"),
                         cell.states(op.getHGrad(), "h_grad"));
  Tensors results{d.csPrev, d.gates};
  results.append(cell.peepholeGradients(d.gates, cell.csPrev, a.cs));
  return cell.finish(results);
}

template <typename Op> Tensors lowerBlockLstmGrad(TensorBuilder &b, Op op) {
  Lstm cell(b, op);
  Activations a = cell.saved(op);
  Tensor csBefore = delayed(cell.csPrev, a.cs);
  Tensor hBefore = delayed(cell.hPrev, cell.states(op.getH(), "h"));
  Tensor dcs = cell.states(op.getCsGrad(), "cs_grad");
  Tensor dh = cell.states(op.getHGrad(), "h_grad");
  Tensor back = transposed(cell.w.state);
  auto step = [&](const Dim &done, ArrayRef<Tensor> state) -> Tensors {
    Dim t = cell.steps - 1 - done;
    auto now = [&](const Tensor &sequence) { return b.take(sequence, 0, t); };
    GateGradients d = cell.differentiate(
        {now(a.i), now(a.cs), now(a.f), now(a.o), now(a.ci), now(a.co)},
        now(csBefore), state[0] + now(dcs), state[1] + now(dh));
    return {d.csPrev, times(d.gates, back), withStep(state[2], t, d.gates)};
  };
  Tensor zeros = b.full(cell.hPrev.shape(), cell.x.dtype(), 0);
  Tensor dGates =
      b.empty({cell.steps, cell.batch, 4 * cell.units}, cell.x.dtype());
  Tensors last = repeat(b, cell.steps, {zeros, zeros, dGates}, step);
  dGates = last[2];

  auto rows = [&](const Tensor &x) {
    return b.reshape(x, {cell.steps * cell.batch, x.dim(2)});
  };
  Tensor dw =
      times(transposed(rows(b.concat({cell.x, hBefore}, 2))), rows(dGates));
  Tensors results{times(dGates, transposed(cell.w.input)), last[0], last[1],
                  dw};
  results.append(cell.peepholeGradients(dGates, csBefore, a.cs));
  results.push_back(sumRows(dGates));
  return cell.finish(results);
}

Tensors lowerGruCell(TensorBuilder &b, tf::GRUBlockCellOp op) {
  Cell cell(b, op);
  auto layer = [&](const Weights &w, const Tensor &state) {
    return times(cell.x, w.input) + times(state, w.state);
  };
  Tensor gates =
      sigmoidOf(layer(cell.weights(op.getWRu(), "w_ru", 2), cell.hPrev) +
                cell.get(op.getBRu(), "b_ru", {2 * cell.units}));
  Tensor r = cell.gate(gates, 0), u = cell.gate(gates, 1);
  Tensor c = tanhOf(layer(cell.weights(op.getWC(), "w_c", 1), cell.hPrev * r) +
                    cell.get(op.getBC(), "b_c", {cell.units}));
  return cell.finish({r, u, c, u * (cell.hPrev - c) + c});
}

Tensors lowerGruCellGrad(TensorBuilder &b, tf::GRUBlockCellGradOp op) {
  Cell cell(b, op);
  Weights wGates = cell.weights(op.getWRu(), "w_ru", 2);
  Weights wC = cell.weights(op.getWC(), "w_c", 1);
  Tensor r = cell.states(op.getR(), "r"), u = cell.states(op.getU(), "u");
  Tensor c = cell.states(op.getC(), "c"), dh = cell.states(op.getDH(), "d_h");
  Tensor dc = dh * (b.full({}, u.dtype(), 1) - u) * tanhSlope(c);
  Tensor dReset = times(dc, transposed(wC.state));
  Tensor dGates = b.concat({dReset * cell.hPrev * sigmoidSlope(r),
                            dh * (cell.hPrev - c) * sigmoidSlope(u)},
                           1);
  return cell.finish(
      {times(dGates, transposed(wGates.input)) +
           times(dc, transposed(wC.input)),
       times(dGates, transposed(wGates.state)) + dReset * r + dh * u, dc,
       dGates});
}

} // namespace

void addRecurrentLowerings(Lowerings &lowerings) {
  lowerings.add<tf::LSTMBlockCellOp>(lowerLstmCell);
  lowerings.add<tf::LSTMBlockCellGradOp>(lowerLstmCellGrad);
  lowerings.add<tf::BlockLSTMOp, tf::BlockLSTMV2Op>(
      [](TensorBuilder &b, auto op) { return lowerBlockLstm(b, op); });
  lowerings.add<tf::BlockLSTMGradOp, tf::BlockLSTMGradV2Op>(
      [](TensorBuilder &b, auto op) { return lowerBlockLstmGrad(b, op); });
  lowerings.add<tf::GRUBlockCellOp>(lowerGruCell);
  lowerings.add<tf::GRUBlockCellGradOp>(lowerGruCellGrad);
}

} // namespace kiln::lowering
