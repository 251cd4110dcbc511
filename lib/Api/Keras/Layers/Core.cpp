#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Wiring.h"

namespace kiln::keras {
namespace {

Value dense(Call &call) {
  return call.activated(
      call.biased(matmul(call.floats(), call.weight("kernel"))));
}

Value einsumDense(Call &call) {
  return call.activated(call.biased(call.ops.Einsum(
      {call.floats(), call.weight("kernel")}, call.config["equation"].text())));
}

Value embedding(Call &call) {
  Output given = call.input();
  Output ids =
      given.dtype() == DType::Int64 ? given : cast(given, DType::Int32);
  Variable table = call.run.variableOf(*call.declared("embeddings"));
  // Keras 3 counts a negative id from the end.
  if (call.isKeras3())
    ids = call.ops.SelectV2(ids < 0, ids + call.config["input_dim"].integer(),
                            ids);
  Output rows = call.ops.ResourceGather(table.handle(), ids, table.dtype());
  Value result = call.layer.dtype && isFloat(*call.layer.dtype)
                     ? cast(rows, *call.layer.dtype)
                     : rows;
  if (call.config["mask_zero"].flag())
    result.mask = given != 0;
  return result;
}

Value masking(Call &call) {
  Output x = call.input();
  Output mask =
      call.ops.Any(x != scalarLike(x, call.config["mask_value"].number(0)), -1);
  return {where(spread(mask, x), x, 0), mask};
}

Value inputLayer(Call &call) {
  Value given = call.inputs(1).front();
  return {call.layer.dtype ? cast(*given.tensor, *call.layer.dtype)
                           : *given.tensor,
          given.mask};
}

} // namespace

void addCoreLayers(Kinds &kinds) {
  auto model = [](Declaration &layer) {
    layer.children(layersIn(layer.config), "layers");
  };
  kinds["Sequential"] = {
      .apply = applySequential, .declare = model, .castsInputs = false};
  kinds["Functional"] = kinds["Model"] = {
      .apply = applyFunctional, .declare = model, .castsInputs = false};
  kinds["InputLayer"] = {inputLayer};
  kinds["Identity"] = kinds["ActivityRegularization"] = kinds["Layer"] = {
      [](Call &call) { return call.argument(0, {"inputs"}); }};

  kinds["Dense"] = {dense,
                    [](Declaration &layer) {
                      layer.weight("kernel");
                      layer.bias();
                      layer.activation();
                    },
                    true};
  kinds["EinsumDense"] = {einsumDense, [](Declaration &layer) {
                            layer.weight("kernel");
                            if (layer.config["bias_axes"])
                              layer.weight("bias");
                            layer.activation();
                          }};
  kinds["Embedding"] = {
      .apply = embedding,
      .declare = [](Declaration &layer) { layer.weight("embeddings"); },
      .castsInputs = false};
  kinds["Masking"] = {masking};
}

} // namespace kiln::keras
