include "mlir/Pass/PassBase.td"

def InlinePass : Pass<"tf-inline", "::mlir::ModuleOp"> {
  let summary = "Inlines calls, and turns loops and branches into regions";
  let description = [{
    Copies each callee into its caller, and turns `While`, `If` and `Case` into
    their region forms. Only the public functions, `@main` and `@prepare`
    remain. Identities, unused ops and values that a loop need not carry are
    removed.

    Each function must be one block, and each call must match its callee's
    dtypes. Recursion, calls nested more than 256 deep and a function of more
    than 2^22 ops after inlining are errors.

    ```mlir
    %0 = "tf.StatefulPartitionedCall"(%x) {f = @twice}
    // becomes
    %a = "tf.Neg"(%x)
    %0 = "tf.Neg"(%a)
    ```
  }];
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
  let description = [{
    Needs inlined functions. Each array or stack is treated as a local variable
    whose value is a tensor list, and the loops and branches that change it
    carry that list. A second list marks the items of an array that have been
    written or read, so that a misuse fails as it does in TensorFlow.

    An array may not be chosen at run time, nor changed by a loop's condition.

    | Before | After |
    |---|---|
    | `TensorArrayV3` | `TensorListReserve`, for the items and for the marks |
    | `TensorArrayWriteV3` | `TensorListSetItem` and `MarkItems` |
  }];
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

def UpdateInPlacePass : Pass<"prim-update-in-place", "::mlir::ModuleOp"> {
  let summary = "Keeps a loop from copying the tensors that it carries";
  let description = [{
    Runs before `prim-fuse`, on the body of each `scf.while`. It follows slices,
    transposes and concatenations of up to eight tensors back to their sources.

    - A slice of a concatenation is taken from the sources. If that gives back a
      whole tensor, a scatter into it can be in place.
    - A tensor that each step extends along one axis is carried with that axis
      first, and becomes a `prim.resize` and a scatter of what is new. The
      concatenations that led to it become views of it. The last axis qualifies
      only if all the others have size one.
    - A concatenation of a carried tensor and another, which only a reduction
      reads, becomes a map that chooses between them, for fusion to take.
  }];
}

def HoistFromLoopsPass : Pass<"prim-hoist-from-loops", "::mlir::ModuleOp"> {
  let summary = "Computes before a loop what is the same in each of its steps";
  let description = [{
    It runs before `prim-fuse`, and again after `cpu-pack-operands`. The loop
    may never run, so a map moves only if it cannot fail, its loads are in
    bounds whatever the symbols are, and it is not much larger than its inputs.
  }];
}

def FusePass : Pass<"prim-fuse", "::mlir::ModuleOp"> {
  let summary = "Computes maps inside the stages that read them";
  let description = [{
    Needs the primitives of `tf-decompose`. It replaces a load by the body of
    the map that it reads, and erases the maps that are then unused.

    - A view, such as a transpose or a padding, or a repeated constant goes into
      every consumer, unless two paddings would meet in one load.
    - Another map goes into its only consumer, if that is in the same block and
      reads each element at most once. Up to 24 ops that give an integer may be
      repeated.
    - A map that reduces needs a consumer with no reduction and the same
      innermost axis, which becomes its epilogue.
    - A map that stays, and cannot fail, shrinks to what is read of it along each
      axis where that saves a third.

    Other than views, maps are not fused beyond 256 ops a stage. Work on weights
    alone stays apart from work on feeds, so that it can be hoisted. A map that
    can fail moves neither past a change of state nor into a variable's update.

    `MatMul`, `BiasAdd` and `Relu` become one stage:

    ```mlir
    prim.map (%m < 4, %n < 16) {
      %sum = prim.reduce addf (%k < 8) { ... }
      ... arith.addf ... arith.select ...
    }
    ```
  }];
}

def UnmaskProductsPass : Pass<"prim-unmask-products", "::mlir::ModuleOp"> {
  let summary = "Multiplies padding as zeros while the weights are finite";
  let description = [{
    Runs after `prim-fuse`. The gradient of a convolution's input leaves out the
    terms that fall outside the output, with a select that is marked
    `prim.mask`. Without that select the sum is a plain product, and differs
    only where a zero meets a weight that is not finite. So the pass removes it,
    tests the weights, and adds a scatter that runs only if that test fails.

    ```mlir
    %dx = prim.map ... %dy * %w ...
    %right = prim.scatter %dx { prim.only_if %spoilt ... arith.select ... }
    ```
  }];
}

def BatchStepsPass : Pass<"prim-batch-steps", "::mlir::ModuleOp"> {
  let summary = "Multiplies all the steps of a loop's input at once, before it";
  let description = [{
    Runs after `prim-fuse`. It looks in the body of an `scf.while` for a float32
    or float64 reduction that multiplies one step of a sequence, chosen by a
    symbol, by weights that all the steps share. Both must come from outside the
    loop, without padding, and with sizes that are known on entry.

    The product for all the steps may take at most 64 MB or, if its size is
    unknown, 16 times the size of the sequence.

    ```mlir
    scf.while ... { prim.reduce ... %x[x0, %k] ... %w[%k, %n] }
    // becomes
    %all = prim.map (%t < 10, %n < 8) { prim.reduce ... %x[%t, %k] ... }
    scf.while ... { prim.load %all[x0, %n] }
    ```
  }];
}

def HoistInvariantsPass : Pass<"exec-hoist-invariants", "::mlir::ModuleOp"> {
  let summary = "Moves what depends only on weights from @main to @prepare";
  let description = [{
    Needs stages that have not been outlined. A tensor is invariant if it is
    computed from constants and from variables that are read as `invariant`. A
    new function `@prepare` returns those that the rest of `@main` uses, and
    `@main` takes them as extra arguments. The pass does nothing if there are
    none, or if `@prepare` exists. Equal ones are computed once.

    Strings stay in `@main`, as does whatever mentions a symbol or indexes by a
    value that only the host has checked. So does a stage in a loop or a branch
    that can fail, or that is much larger than its inputs.

    ```mlir
    func.func @prepare() -> tensor<4xf32>  // Reads "w", and takes its root.
    func.func @main(%x: tensor<4xf32>, %root: tensor<4xf32>)
    ```
  }];
  let dependentDialects = ["::kiln::exec::ExecDialect"];
}

def OutlineKernelsPass : Pass<"exec-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Groups stages into kernels, and shares equal kernels";
  let description = [{
    Moves every stage into an `exec.kernel`, and leaves an `exec.dispatch` on
    tensors in its place. A reduction along memory is stitched to the
    neighbouring maps that work on the same rows, up to 16 stages in all, and
    the stages of a chain from `cpu-band` go together. Any other stage is a
    kernel of its own. No kernel spans a loop, a branch, a host call, a write of
    a variable or an `exec.set_dims`.

    A kernel numbers its symbols from zero, so kernels that differ only in which
    symbols they use are shared. `Exp` of two vectors of unknown sizes becomes:

    ```mlir
    exec.dispatch @map_0[s0](%x)
    exec.dispatch @map_0[s1](%y)
    ```
  }];
  let dependentDialects = ["::kiln::exec::ExecDialect"];
}

def PlanMemoryPass : Pass<"exec-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Puts tensors in an arena, or in counted buffers";
  let description = [{
    Needs functions of one block, from tensors to tensors, whose stages have all
    been outlined. It leaves no tensor in them: a dispatch becomes an
    `exec.launch`, and a result an `exec.output`.

    A buffer that only launches and `exec.read_dims` use, and whose size is
    known on entry, gets a slot of its device's arena; in a loop or a branch it
    must also be at most 16 MB. Buffers that are never live together share a
    slot. The rest are retained and released. A scatter updates its destination
    in place, after an `exec.make_unique` if that may be shared.

    A chain of four kernels needs two slots, and allocates only its result:

    ```mlir
    %s:2 = exec.arena [s0 * 4, s0 * 4]
    exec.launch @copy[s0](%x, %s#0)
    exec.launch @copy[s0](%s#0, %s#1)
    exec.launch @copy[s0](%s#1, %s#0)
    %y = exec.alloc [s0 * 4]
    exec.launch @copy[s0](%s#0, %y)
    ```
  }];
  let dependentDialects = ["::kiln::exec::ExecDialect"];
}
