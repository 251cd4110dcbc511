// A branch whose sides differ in rank. What follows it is compiled for each.

// RUN: tf-run %s --input p=true --input 'x=[[1.0,2.0]]' | FileCheck %s --check-prefix=MATRIX
// RUN: tf-run %s --input p=false --input 'x=[[1.0,2.0]]' --shapes dynamic | FileCheck %s --check-prefix=SCALAR
// RUN: tf-run %s --input p=false --input 'x=[[1.0,2.0]]' --device gpu-sim | FileCheck %s --check-prefix=SCALAR

!f = tensor<*xf32>

func.func @main(%p: tensor<i1> {tf.name = "p"}, %x: !f {tf.name = "x"}) -> (!f, tensor<*xi32>) {
  %0 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%x) : (!f) -> ()
  }, {
    %sum = "tf.L2Loss"(%x) : (!f) -> !f
    "tf.Yield"(%sum) : (!f) -> ()
  }) : (tensor<i1>) -> !f
  %1 = "tf.Neg"(%0) : (!f) -> !f
  %2 = "tf.Rank"(%0) : (!f) -> tensor<*xi32>
  // MATRIX{LITERAL}: float32 [1,2] = [[-1, -2]]
  // MATRIX-NEXT: int32 [] = 2
  // SCALAR: float32 [] = -2.5
  // SCALAR-NEXT: int32 [] = 0
  return %1, %2 : !f, tensor<*xi32>
}
