// The GPU itself tests the weights of a convolution's gradient, so the host does
// not wait for the answer.

// RUN: tf-opt %s --to-outlined=gpu | FileCheck %s --implicit-check-not=read_dims
// CHECK: prim.only_if

// RUN: tf-run %s --device gpu-sim --input 'w=[[[[1]],[[inf]],[[2]]]]' | FileCheck %s --check-prefix=SPOILT
// RUN: tf-run %s --device gpu-sim --input 'w=[[[[inf]],[[1]],[[2]]]]' | FileCheck %s --check-prefix=EDGE
// SPOILT: inf{{.*}}inf{{.*}}inf{{.*}}inf
// EDGE: inf{{.*}}inf{{.*}}inf{{[^n]*}}3

func.func @main(%w: tensor<1x3x1x1xf32> {tf.name = "w"}) -> tensor<*xf32> {
  %sizes = "tf.Const"() {value = dense<[1, 1, 4, 1]> : tensor<4xi32>} : () -> tensor<4xi32>
  %dy = "tf.Const"() {value = dense<1.0> : tensor<1x1x4x1xf32>} : () -> tensor<1x1x4x1xf32>
  %dx = "tf.Conv2DBackpropInput"(%sizes, %w, %dy) {strides = array<i64: 1, 1, 1, 1>, padding = "SAME"}
      : (tensor<4xi32>, tensor<1x3x1x1xf32>, tensor<1x1x4x1xf32>) -> tensor<*xf32>
  return %dx : tensor<*xf32>
}
