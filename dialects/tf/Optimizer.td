// An optimiser's inputs are a variable, its slots, and then tensors.

include "dialects/tf/TFBase.td"

class OptimizerInputs<Of variable, list<string> variables, list<string> tensors,
                      dag attributes> {
  dag value = !con(
    !dag(ins, !listsplat(variable, !size(variables)), variables),
    !dag(ins, !foreach(name, tensors,
                       !cond(!eq(name, "indices"): Of<"Tindices", Indices>,
                             !eq(name, "global_step"): Int64Tensor,
                             true: NumberT)),
         tensors),
    (ins Flag<>:$use_locking), attributes);
}

multiclass TF_ResourceOptimizer<string brief, list<string> variables,
                                list<string> tensors, dag attributes = (ins)> {
  def Resource#NAME#Op : TF_Op<"Resource"#NAME, brief,
    OptimizerInputs<ResourceTensor, variables, tensors, attributes>.value,
    (outs), []>, Fact_WritesVariable, Fact_WritesSlots;
}

// Both the form for references and that for resources.
multiclass TF_Optimizer<string brief, list<string> variables,
                        list<string> tensors, dag attributes = (ins)>
    : TF_ResourceOptimizer<brief, variables, tensors, attributes> {
  def NAME#Op : TF_Op<NAME, brief,
    OptimizerInputs<NumberT, variables, tensors, attributes>.value,
    (outs NumberT:$out), []>,
    WritesReference<"Resource"#NAME>, Fact_WritesSlots, Fact_GivesReference;
}

defvar Nesterov = (ins Flag<>:$use_nesterov);
defvar UpdateSlots = (ins Flag<"true">:$update_slots);
defvar FtrlAttributes = (ins Flag<>:$multiply_linear_by_lr);
defvar DualAverages = ["var", "gradient_accumulator", "gradient_squared_accumulator"];
