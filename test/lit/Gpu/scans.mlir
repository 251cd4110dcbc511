// A long running sum has a block for each column, and `Where` a thread for each
// element.

// RUN: tf-opt %s --to-nvvm | FileCheck %s --implicit-check-not='"scan"'
// CHECK-COUNT-4: schedule = "running sum"
// CHECK: schedule = "runs"

// RUN: %S/Inputs/same-as-cpu.sh %t %s

// RUN: %if cuda-toolkit %{ tf-opt %s --to-ptx -o /dev/null > %t.ptx %}
// RUN: %if cuda-toolkit %{ %ptxas -arch=sm_80 --warn-on-spills -Werror %t.ptx -o %t.cubin %}

!f = tensor<*xf32>
!i = tensor<*xi32>

func.func @main(%x: tensor<9001xf32>, %n: tensor<3x4097x2xi32>, %mask: tensor<70x99xi1>) -> (!f, !i, !i, tensor<*xi64>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !i
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !i
  %0 = "tf.Cumsum"(%x, %zero) : (tensor<9001xf32>, !i) -> !f
  %1 = "tf.Cumsum"(%n, %one) {exclusive = true} : (tensor<3x4097x2xi32>, !i) -> !i
  %2 = "tf.Cumsum"(%n, %one) {reverse = true} : (tensor<3x4097x2xi32>, !i) -> !i
  %3 = "tf.Where"(%mask) : (tensor<70x99xi1>) -> tensor<*xi64>
  return %0, %1, %2, %3 : !f, !i, !i, tensor<*xi64>
}
