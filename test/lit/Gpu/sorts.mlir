// Sorts stay on the GPU, and give the host's positions, also for equal keys and
// NaN. A very long running sum is shared among blocks.

// RUN: tf-opt %s --to-outlined=gpu | FileCheck %s --implicit-check-not=host_call
// CHECK: func.func @main

// RUN: %S/Inputs/same-as-cpu.sh %t %s

!f = tensor<*xf32>
!i = tensor<*xi32>

func.func @main(%x: tensor<3x700xf32>, %n: tensor<2x2x300xi32>, %row: tensor<100xf32>, %long: tensor<2x70001xi32>) -> (!i, !i, !i, !i, !i, !i) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !i
  %few = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> !i
  %many = "tf.Const"() {value = dense<299> : tensor<i32>} : () -> !i
  %all = "tf.Const"() {value = dense<700> : tensor<i32>} : () -> !i
  %some_nan = "tf.Sqrt"(%x) : (tensor<3x700xf32>) -> !f
  %0:2 = "tf.TopKV2"(%some_nan, %all) : (!f, !i) -> (!f, !i)
  %1:2 = "tf.TopKV2"(%x, %few) : (tensor<3x700xf32>, !i) -> (!f, !i)
  %2:2 = "tf.TopKV2"(%n, %many) : (tensor<2x2x300xi32>, !i) -> (!i, !i)
  %3:2 = "tf.TopKV2"(%row, %few) : (tensor<100xf32>, !i) -> (!f, !i)
  %4 = "tf.NthElement"(%n, %few) : (tensor<2x2x300xi32>, !i) -> !i
  %5 = "tf.Cumsum"(%long, %one) {exclusive = true, reverse = true} : (tensor<2x70001xi32>, !i) -> !i
  return %0#1, %1#1, %2#1, %3#1, %4, %5 : !i, !i, !i, !i, !i, !i
}
