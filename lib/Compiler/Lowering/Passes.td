include "mlir/Pass/PassBase.td"

class LoweringPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::kiln::exec::ExecDialect", "::kiln::tf::TFDialect"];
}

def InferShapesPass : LoweringPass<"tf-infer-shapes"> {
  let summary = "Refines the types of tf ops, and folds shape arithmetic";
  let description = [{
    It lowers @main, copies what it learns back to the tf ops, and throws the
    lowered function away. Only small integer tensors fold, and ops in a branch
    that is never taken keep their types. tf-decompose does not need this pass.

    ```mlir
    %0 = "tf.Shape"(%x) : (tensor<2x3xf32>) -> tensor<*xi32>
    // becomes
    %0 = "tf.Const"() <{value = dense<[2, 3]> : tensor<2xi32>}>
    ```
  }];
}

def DecomposePass : LoweringPass<"tf-decompose"> {
  let summary = "Replaces the tf ops of @main with primitives";
  let description = [{
    Calls must have been inlined and variables resolved. The arguments need
    known ranks, and every other shape is worked out from theirs; see
    EntryAttributes.h for how a caller describes them. What is unused or
    computed twice is then removed.

    ```mlir
    %0 = "tf.Neg"(%x) : (tensor<4xf32>) -> tensor<*xf32>
    // becomes
    %0 = prim.map (%i < 4) {
      %1 = prim.load %x[%i] : tensor<4xf32>
      %2 = arith.negf %1 : f32
      prim.yield %2 : f32
    } : tensor<4xf32>
    ```
  }];
}
