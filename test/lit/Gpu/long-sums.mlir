// Each thread's share of a long sum is added up in blocks. Running sums of
// these lengths would be off in the fourth or fifth digit.

// RUN: tf-run %s --device gpu-sim --input term=0.1 | FileCheck %s

// CHECK: bool [] = true
// CHECK: bool [] = true

!f = tensor<*xf32>
!b = tensor<*xi1>

func.func @main(%term: tensor<f32> {tf.name = "term"}) -> (!b, !b) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %both = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>

  %tall = "tf.Const"() {value = dense<[200000, 32]> : tensor<2xi32>} : () -> tensor<2xi32>
  %columns = "tf.Fill"(%tall, %term) : (tensor<2xi32>, tensor<f32>) -> !f
  %means = "tf.Mean"(%columns, %zero) {keep_dims = true} : (!f, tensor<i32>) -> !f
  %error = "tf.Sub"(%means, %term) : (!f, tensor<f32>) -> !f
  %none = "tf.ZerosLike"(%error) : (!f) -> !f
  %near = "tf.ApproximateEqual"(%error, %none) {tolerance = 1.0e-6 : f32} : (!f, !f) -> !b
  %0 = "tf.All"(%near, %both) : (!b, tensor<2xi32>) -> !b

  %deep = "tf.Const"() {value = dense<[8, 20000]> : tensor<2xi32>} : () -> tensor<2xi32>
  %rows = "tf.Fill"(%deep, %term) : (tensor<2xi32>, tensor<f32>) -> !f
  %ramp = "tf.Cumsum"(%rows, %zero) : (!f, tensor<i32>) -> !f
  %product = "tf.MatMul"(%ramp, %ramp) {transpose_b = true} : (!f, !f) -> !f
  %ramp64 = "tf.Cast"(%ramp) : (!f) -> tensor<*xf64>
  %exact = "tf.MatMul"(%ramp64, %ramp64) {transpose_b = true} : (tensor<*xf64>, tensor<*xf64>) -> tensor<*xf64>
  %rounded = "tf.Cast"(%exact) : (tensor<*xf64>) -> !f
  %ratio = "tf.RealDiv"(%product, %rounded) : (!f, !f) -> !f
  %one = "tf.OnesLike"(%ratio) : (!f) -> !f
  %same = "tf.ApproximateEqual"(%ratio, %one) {tolerance = 3.0e-5 : f32} : (!f, !f) -> !b
  %1 = "tf.All"(%same, %both) : (!b, tensor<2xi32>) -> !b
  return %0, %1 : !b, !b
}
