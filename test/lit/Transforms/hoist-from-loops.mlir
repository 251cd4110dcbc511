// RUN: tf-opt %s --to-outlined=isa=avx2 | FileCheck %s

!f = tensor<*xf32>

// A product of feeds, and its packed copy, come before the loop. A gather can fail, so it stays.
// CHECK-LABEL: func @main
// CHECK:       exec.dispatch @contract{{.*}} -> tensor<40x16xf32>
// CHECK:       exec.dispatch @map{{.*}} -> tensor<3x16x16xf32>
// CHECK:       } do {
// CHECK:         exec.dispatch @contract{{.*}} -> tensor<1x40xf32>
// CHECK-NEXT:    exec.dispatch @contract{{.*}}%arg4{{.*}} -> tensor<1x16xf32>
// CHECK-NEXT:    scf.yield
func.func @main(%p: tensor<i1>, %x: tensor<1x16xf32>, %memory: tensor<40x16xf32>, %w: tensor<16x16xf32>, %row: tensor<i32>) -> !f {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%state: !f):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%state: !f):
    %keys = "tf.MatMul"(%memory, %w) : (tensor<40x16xf32>, tensor<16x16xf32>) -> !f
    %scores = "tf.MatMul"(%state, %keys) {transpose_b = true} : (!f, !f) -> !f
    %mixed = "tf.MatMul"(%scores, %memory) : (!f, tensor<40x16xf32>) -> !f
    %picked = "tf.Gather"(%w, %row) : (tensor<16x16xf32>, tensor<i32>) -> !f
    %next = "tf.AddV2"(%mixed, %picked) : (!f, !f) -> !f
    "tf.Yield"(%next) : (!f) -> ()
  }) : (tensor<1x16xf32>) -> !f
  return %0 : !f
}
