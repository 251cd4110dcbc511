// RUN: tf-opt %s --to-fused --cpu-winograd=isa=avx512 | FileCheck %s
// RUN: tf-run %s --random-inputs | FileCheck %s --check-prefix=CLOSE

// The transforms of the filter and of 8x7 tiles, 36 products, and the inverse.
// CHECK: {prim.unrolled = array<i64: 0, 1>} : tensor<6x6x64x80xf32>
// CHECK: {prim.unrolled = array<i64: 3, 4>} : tensor<2x8x7x6x6x64xf32>
// CHECK: prim.reduce addf (%{{.*}} < 64)
// CHECK: } : tensor<6x6x2x8x7x80xf32>
// CHECK: {prim.unrolled = array<i64: 2, 4>} : tensor<2x32x28x80xf32>

// In float64 the sum stays direct, and so it serves to check the other.
// CHECK: prim.reduce addf (%{{.*}} < 3, %{{.*}} < 3, %{{.*}} < 64)
// CLOSE: bool [] = true

!f = tensor<*xf32>
!d = tensor<*xf64>

func.func @main(%x: tensor<2x30x27x64xf32>, %w: tensor<3x3x64x80xf32>) -> (tensor<*xi1>, !f) {
  %y = "tf.Conv2D"(%x, %w) {strides = array<i64: 1, 1, 1, 1>, padding = "SAME"}
      : (tensor<2x30x27x64xf32>, tensor<3x3x64x80xf32>) -> !f
  %x64 = "tf.Cast"(%x) : (tensor<2x30x27x64xf32>) -> !d
  %w64 = "tf.Cast"(%w) : (tensor<3x3x64x80xf32>) -> !d
  %direct = "tf.Conv2D"(%x64, %w64) {strides = array<i64: 1, 1, 1, 1>, padding = "SAME"} : (!d, !d) -> !d
  %y64 = "tf.Cast"(%y) : (!f) -> !d
  %near = "tf.ApproximateEqual"(%y64, %direct) {tolerance = 1.0e-3 : f32} : (!d, !d) -> tensor<*xi1>
  %axes = "tf.Const"() <{value = dense<[0, 1, 2, 3]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %all = "tf.All"(%near, %axes) : (tensor<*xi1>, tensor<4xi32>) -> tensor<*xi1>
  return %all, %y : tensor<*xi1>, !f
}
