#include "lib/Api/C/KernelBuilder.h"
#include "lib/Api/C/Schema.h"
#include "lib/Api/C/Status.h"
#include "lib/Api/C/UserShapes.h"
#include "lib/Api/Gradients/Gradients.h"
#include "lib/Api/Ops/Plugins.h"

using namespace kiln;
using namespace kiln::c;

struct TF_OpDefinitionBuilder {
  std::string name;
  std::vector<std::string> inputs, outputs, attrs;
  /// The rest of the schema.
  proto::OpDef flags;
  ShapeFunction shapes = nullptr;
  std::string gradient;
};

namespace {

Gradients applyGradientOp(const std::string &type,
                          const gradients::Backward &b) {
  OperationBuilder builder = b.ops.opBuilder(type);
  for (const Output &input : b.inputs)
    builder.addInput(input);
  for (int i = 0; i < b.op.numOutputs(); ++i)
    builder.addInput(b.grad(i));
  for (const auto &[name, value] : b.attrs)
    if (findDeclared(*findSchema(type), name))
      builder.setAttr(name, value);
  Operation op = builder.build();
  if (op.numOutputs() != std::ssize(b.inputs))
    refuse(type + " must have one output for each input");
  Gradients gradients;
  for (int i = 0; i < op.numOutputs(); ++i)
    gradients.emplace_back(op.output(i));
  return gradients;
}

model::UserOp define(const TF_OpDefinitionBuilder &builder) {
  model::UserOp op{.schema = model::parseSchema(builder.name, builder.inputs,
                                                builder.outputs, builder.attrs),
                   .makeKernel = makeKernel};
  op.schema.MergeFrom(builder.flags);
  if (builder.shapes)
    op.inferShapes = std::bind_front(c::inferShapes, builder.shapes);
  if (!builder.gradient.empty())
    op.gradient = std::bind_front(applyGradientOp, builder.gradient);
  return op;
}

} // namespace

TF_OpDefinitionBuilder *TF_NewOpDefinitionBuilder(const char *name) {
  return new TF_OpDefinitionBuilder{name};
}

void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder *builder) {
  delete builder;
}

void TF_RegisterOpDefinition(TF_OpDefinitionBuilder *builder,
                             TF_Status *status) {
  guard(status, [&] {
    ops::registerUserOp(builder->name, [&] { return define(*builder); });
  });
  delete builder;
}

void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder *builder,
                                    const char *spec) {
  builder->inputs.emplace_back(spec);
}

void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder *builder,
                                     const char *spec) {
  builder->outputs.emplace_back(spec);
}

void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder *builder,
                                   const char *spec) {
  builder->attrs.emplace_back(spec);
}

void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder *builder, ShapeFunction infer) {
  builder->shapes = infer;
}

void TF_OpDefinitionBuilderSetGradientOp(TF_OpDefinitionBuilder *builder,
                                         const char *gradient) {
  builder->gradient = gradient;
}

void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder *builder,
                                         bool value) {
  builder->flags.set_is_stateful(value);
}

void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder *builder,
                                            bool value) {
  builder->flags.set_is_commutative(value);
}

void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder *builder,
                                          bool value) {
  builder->flags.set_is_aggregate(value);
}

void TF_OpDefinitionBuilderSetAllowsUninitializedInput(
    TF_OpDefinitionBuilder *builder, bool value) {
  builder->flags.set_allows_uninitialized_input(value);
}

void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder *builder,
                                      int version, const char *explanation) {
  builder->flags.mutable_deprecation()->set_version(version);
  builder->flags.mutable_deprecation()->set_explanation(explanation);
}
