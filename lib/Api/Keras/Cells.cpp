#include "lib/Api/Keras/Cells.h"

#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Windows.h"

namespace kiln::keras {
namespace {

/// What every cell does with its input and its last output. As in Keras, one
/// choice of what to drop serves all the steps.
struct Products {
  Products(const Call &call, const Output &first, int gates)
      : call(call), kernel(call.weight("kernel")),
        recurrent(call.weight("recurrent_kernel")),
        bias(call.findWeight("bias")), zeros(first) {
    if (call.config["filters"])
      window.emplace(call.config, rankOf(kernel) - 2);
    Outputs sizes = sizesOf(window ? window->convolve(first, kernel) : first);
    sizes.back() = size(first, knownSize(kernel, -1) / gates);
    zeros = call.ops.Fill(call.ops.Pack(sizes), scalarLike(first, 0));
    inputScale = scaleFor(first, "dropout");
    stateScale = scaleFor(zeros, "recurrent_dropout");
  }

  std::optional<Output> scaleFor(const Output &x, const char *key) const {
    double rate = call.config[key].number(0);
    if (!call.training || rate <= 0 || rate >= 1)
      return std::nullopt;
    return dropout(call.ops.OnesLike(x), rate, sizesOf(x));
  }

  Output ofInput(Output x) const {
    x = inputScale ? x * *inputScale : x;
    x = window ? window->convolve(x, kernel) : matmul(x, kernel);
    return bias ? x + *bias : x;
  }
  Output dropped(const Output &h) const {
    return stateScale ? h * *stateScale : h;
  }
  Output ofState(const Output &h) const {
    return window ? Window(window->rank()).convolve(dropped(h), recurrent)
                  : matmul(dropped(h), recurrent);
  }
  Output gate(const Output &x) const {
    return call.activated(x, "recurrent_activation");
  }

  Call call;
  Output kernel, recurrent;
  std::optional<Output> bias, inputScale, stateScale;
  std::optional<Window> window;
  Output zeros;
};

Cell simpleCell(const Call &call, const Output &first) {
  Products p(call, first, 1);
  return {{p.zeros}, 0, [p](const Output &x, Outputs &states) {
            return states[0] =
                       p.call.activated(p.ofInput(x) + p.ofState(states[0]));
          }};
}

Cell lstmCell(const Call &call, const Output &first) {
  Products p(call, first, 4);
  return {{p.zeros, p.zeros}, 0, [p](const Output &x, Outputs &states) {
            Outputs z =
                p.call.ops.Split(-1, p.ofInput(x) + p.ofState(states[0]), 4);
            states[1] = p.gate(z[1]) * states[1] +
                        p.gate(z[0]) * p.call.activated(z[2]);
            return states[0] = p.gate(z[3]) * p.call.activated(states[1]);
          }};
}

Cell gruCell(const Call &call, const Output &first) {
  Products p(call, first, 3);
  bool resetsAfter = call.config["reset_after"].flag();
  std::optional<Output> stateBias, candidate;
  if (resetsAfter && p.bias) {
    stateBias = (*p.bias)[1];
    p.bias = (*p.bias)[0];
  } else if (!resetsAfter) {
    int64_t gated = 2 * knownSize(p.zeros, -1);
    candidate = sliceAlong(p.recurrent, 1, {gated});
    p.recurrent = sliceAlong(p.recurrent, 1, {0, gated});
  }
  return {
      {p.zeros}, 0, [=](const Output &x, Outputs &states) {
        const Ops &ops = p.call.ops;
        Output h = states[0], inner = p.ofState(h);
        Outputs in = ops.Split(-1, p.ofInput(x), 3),
                own = ops.Split(-1, stateBias ? inner + *stateBias : inner,
                                candidate ? 2 : 3);
        Output update = p.gate(in[0] + own[0]), reset = p.gate(in[1] + own[1]);
        Output recalled = candidate ? matmul(reset * p.dropped(h), *candidate)
                                    : reset * own[2];
        return states[0] = update * h +
                           (1 - update) * p.call.activated(in[2] + recalled);
      }};
}

Cell innerCell(const Call &call, const Layer &layer, const Output &first) {
  return makeCell(
      {call.run, layer, layer.config, call.ops, {first}, {}, call.training},
      first);
}

Cell stackedCells(const Call &call, Output first) {
  std::vector<Cell> cells;
  Cell stack;
  for (const Layer::Child &child : call.layer.children) {
    const Cell &cell = cells.emplace_back(innerCell(call, *child.layer, first));
    first = cell.zeros[cell.likeOutput];
    stack.likeOutput = stack.zeros.size() + cell.likeOutput;
    llvm::append_range(stack.zeros, cell.zeros);
  }
  stack.step = [cells](Output x, Outputs &states) {
    auto next = states.begin();
    for (const Cell &cell : cells) {
      Outputs own(next, next + std::ssize(cell.zeros));
      x = cell.step(x, own);
      next = llvm::copy(own, next);
    }
    return x;
  };
  return stack;
}

} // namespace

Cell makeCell(const Call &call, const Output &first) {
  llvm::StringRef name = call.layer.className;
  if (const Layer *cell = call.layer.child("cell"))
    return innerCell(call, *cell, first);
  if (name == "StackedRNNCells" && !call.layer.children.empty())
    return stackedCells(call, first);
  if (!call.declared("recurrent_kernel"))
    throw Error(Code::InvalidArgument, "a " + name.str() + " is not a cell");
  return name.contains("LSTM")  ? lstmCell(call, first)
         : name.contains("GRU") ? gruCell(call, first)
                                : simpleCell(call, first);
}

void declareCell(Declaration &layer, const std::string &place) {
  layer.weight("kernel", place);
  layer.weight("recurrent_kernel", place);
  layer.bias(place);
  layer.activation();
  layer.activation("recurrent_activation");
}

} // namespace kiln::keras
