// RUN: tf-opt %s --to-outlined=isa=avx2 | FileCheck %s

// Products of many rows and of one have different tiles, but one packed copy.
// CHECK-DAG:   cpu.tile = array<i64: 6, 2>
// CHECK-DAG:   cpu.tile = array<i64: 1, 8>
// CHECK-DAG:   func @prepare() -> tensor<12x64x16xf32> {

// RUN: tf-run %s --random-inputs --shapes dynamic --dump-ir %t.ir > /dev/null
// RUN: cat %t.ir/*outlined.mlir | FileCheck %s --check-prefix=TYPICAL
// Unknown sizes are scheduled for about what the run brings.
// TYPICAL: exec.kernel @contract{{.*}} {prim.typical = array<i64: 32

func.func @main(%x: tensor<48x64xf32>, %y: tensor<1x64xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %ones = "tf.Const"() {value = dense<1.0> : tensor<64x192xf32>} : () -> tensor<*xf32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<*xi32>
  %w = "tf.Cumsum"(%ones, %axis) : (tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<48x64xf32>, tensor<*xf32>) -> tensor<*xf32>
  %1 = "tf.MatMul"(%y, %w) : (tensor<1x64xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}
