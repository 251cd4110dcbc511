include "mlir/Pass/PassBase.td"

def InlinePass : Pass<"tf-inline", "::mlir::ModuleOp"> {
  let summary = "Inlines calls, and turns loops and branches into regions";
}

def ResolveVariablesPass : Pass<"tf-resolve-variables", "::mlir::ModuleOp"> {
  let summary = "Gives each variable one handle, and marks those never written";
  let description = [{
    Reference variables become resource variables first. A variable that a
    branch or a loop chooses at run time cannot be updated.
  }];
}

def PromoteArraysPass : Pass<"tf-promote-arrays", "::mlir::ModuleOp"> {
  let summary = "Turns TensorArrays and stacks into tensor lists";
}

def PlaceOpsPass : Pass<"tf-place", "::mlir::ModuleOp"> {
  let summary = "Resolves devices and colocation, and marks what must use the CPU";
  let description = [{
    An op is on the CPU if it asks to be, if it is colocated with such an op,
    or if it updates such a variable. Without a GPU nothing needs marking, and
    the pass only checks what is asked for.
  }];
  let options = [
    Option<"hasGpu", "gpu", "bool", "false", "Whether there is a GPU">,
    Option<"isSoft", "soft", "bool", "true",
           "Whether a wish that cannot be met is ignored rather than an error">];
}

def PlaceStagesPass : Pass<"exec-place", "::mlir::ModuleOp"> {
  let summary = "Puts stages on the GPU, and adds the transfers that they need";
  let description = [{
    What stays on the CPU is marked `exec.cpu`, touches strings, or is shape
    arithmetic: a few integers that come only from such integers on the host. A
    tensor is transferred once, where it is defined, and so outside the loops
    that use it.
  }];
  let options = [
    Option<"isResident", "resident", "bool", "false",
           "Whether arguments and results may be in either memory">];
  let dependentDialects = ["::kiln::exec::ExecDialect"];
}

def FusePass : Pass<"prim-fuse", "::mlir::ModuleOp"> {
  let summary = "Computes maps inside the stages that read them";
}

def BatchStepsPass : Pass<"prim-batch-steps", "::mlir::ModuleOp"> {
  let summary = "Multiplies all the steps of a loop's input at once, before it";
}

def HoistInvariantsPass : Pass<"exec-hoist-invariants", "::mlir::ModuleOp"> {
  let summary = "Moves what depends only on weights from @main to @prepare";
  let dependentDialects = ["::kiln::exec::ExecDialect"];
}

def OutlineKernelsPass : Pass<"exec-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Groups stages into kernels, and shares equal kernels";
  let dependentDialects = ["::kiln::exec::ExecDialect"];
}

def PlanMemoryPass : Pass<"exec-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Puts tensors in an arena, or in counted buffers";
  let dependentDialects = ["::kiln::exec::ExecDialect"];
}
