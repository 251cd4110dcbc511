// A warp for a row, a block for a long one, and a block for 32 columns.

// RUN: tf-opt %s --to-fused=gpu --exec-outline-kernels --gpu-emit | FileCheck %s
// CHECK: schedule = "row reduction"
// CHECK-COUNT-5: nvvm.shfl.sync bfly
// CHECK-NOT: nvvm.barrier0
// CHECK: schedule = "column reduction"
// CHECK-NOT: nvvm.shfl
// CHECK: nvvm.barrier0
// CHECK: schedule = "row reduction"
// CHECK: nvvm.shfl.sync bfly
// CHECK: nvvm.barrier0

// RUN: %S/Inputs/same-as-cpu.sh %t %s

// RUN: %if cuda-toolkit %{ tf-opt %s --to-ptx -o /dev/null > %t.ptx %}
// RUN: %if cuda-toolkit %{ FileCheck %s --check-prefix=PTX < %t.ptx %}
// RUN: %if cuda-toolkit %{ %ptxas -arch=sm_80 --warn-on-spills -Werror %t.ptx -o %t.cubin %}
// PTX: shfl.sync.bfly
// PTX: st.shared
// PTX: bar.sync

!f = tensor<*xf32>
!i = tensor<*xi32>

func.func @main(%x: tensor<77x45xf32>, %y: tensor<3001xf64>) -> (!f, !f, tensor<*xf64>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !i
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !i
  %0 = "tf.Max"(%x, %one) : (tensor<77x45xf32>, !i) -> !f
  %1 = "tf.Sum"(%x, %zero) : (tensor<77x45xf32>, !i) -> !f
  %2 = "tf.Sum"(%y, %zero) : (tensor<3001xf64>, !i) -> tensor<*xf64>
  return %0, %1, %2 : !f, !f, tensor<*xf64>
}
