// RUN: not tf-run %s --random-inputs 2>&1 | FileCheck %s
// RUN: not tf-run %s --random-inputs --shapes dynamic 2>&1 | FileCheck %s
// RUN: not tf-opt %s --to-decomposed 2>&1 | FileCheck %s
// CHECK: node 'product' (MatMul): {{.*}}; in function 'inner', called by node 'layer'; in function 'outer', called by node 'model'

!f = tensor<*xf32>

func.func @main(%x: tensor<2x3xf32>) -> !f {
  %0 = "tf.PartitionedCall"(%x) {f = @outer} : (tensor<2x3xf32>) -> !f loc("model")
  return %0 : !f
}

func.func private @outer(%x: !f) -> !f {
  %0 = "tf.PartitionedCall"(%x) {f = @inner} : (!f) -> !f loc("layer")
  return %0 : !f
}

func.func private @inner(%x: !f) -> !f {
  %0 = "tf.MatMul"(%x, %x) : (!f, !f) -> !f loc("product")
  return %0 : !f
}
