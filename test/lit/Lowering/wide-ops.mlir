// However many parts a tensor of unknown size is cut into and joined from, they
// share their kernels, and no size is a long sum.

// RUN: tf-opt %s --to-outlined > %t
// RUN: FileCheck %s < %t
// RUN: not grep -E '( \+ [^],+]*){14}' %t

// CHECK-COUNT-2: exec.kernel
// CHECK-NOT:     exec.kernel
// CHECK-COUNT-40: exec.dispatch

!f = tensor<*xf32>

func.func @main(%x: tensor<?xf32>, %sizes: tensor<40xi32>) -> !f {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %p:40 = "tf.SplitV"(%x, %sizes, %axis) : (tensor<?xf32>, tensor<40xi32>, tensor<i32>) -> (
      !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f,
      !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f)
  %y = "tf.ConcatV2"(
      %p#39, %p#38, %p#37, %p#36, %p#35, %p#34, %p#33, %p#32, %p#31, %p#30, %p#29, %p#28, %p#27,
      %p#26, %p#25, %p#24, %p#23, %p#22, %p#21, %p#20, %p#19, %p#18, %p#17, %p#16, %p#15, %p#14,
      %p#13, %p#12, %p#11, %p#10, %p#9, %p#8, %p#7, %p#6, %p#5, %p#4, %p#3, %p#2, %p#1, %p#0, %axis) : (
      !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f,
      !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, tensor<i32>) -> !f
  return %y : !f
}
