// RUN: tf-opt %s --to-fused | FileCheck %s

!f = tensor<*xf32>
!i = tensor<*xi32>

// Only one row is returned, so the product and the softmax make only that.
// CHECK-LABEL: func @main
// CHECK:       prim.map (%{{.*}} < 1, %{{.*}} < 16)
// CHECK:         prim.load %arg0[5, %
// CHECK-NOT:   < 32
func.func @main(%x: tensor<32x8xf32>, %w: tensor<8x16xf32>) -> !f {
  %begin = "tf.Const"() {value = dense<[5, 0]> : tensor<2xi32>} : () -> !i
  %size = "tf.Const"() {value = dense<[1, 16]> : tensor<2xi32>} : () -> !i
  %0 = "tf.MatMul"(%x, %w) : (tensor<32x8xf32>, tensor<8x16xf32>) -> !f
  %1 = "tf.Softmax"(%0) : (!f) -> !f
  %2 = "tf.Slice"(%1, %begin, %size) : (!f, !i, !i) -> !f
  return %2 : !f
}
