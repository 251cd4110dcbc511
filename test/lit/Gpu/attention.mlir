// Attention is one kernel, whatever its layout, mask and sizes, unless something
// else needs its weights.

// RUN: tf-opt %s --to-nvvm=sm=90 | FileCheck %s
// CHECK-COUNT-2: schedule = "attention"
// CHECK: schedule = "rows"
// CHECK-NOT: schedule = "attention"

// RUN: %S/Inputs/same-as-cpu.sh %t %s
// RUN: env TFKILN_SIM_SM=75 %S/Inputs/same-as-cpu.sh %t %s

// RUN: %if cuda-toolkit %{ tf-opt %s --to-ptx=sm=90 -o /dev/null > %t.ptx %}
// RUN: %if cuda-toolkit %{ %ptxas -arch=sm_90 --warn-on-spills -Werror %t.ptx -o %t.cubin %}

!f = tensor<*xf32>
!q = tensor<2x40x3x16xf32>
!k = tensor<2x100x3x16xf32>
!mask = tensor<40x100xi1>
!x = tensor<33x70xf32>
!y = tensor<67x70xf32>

func.func @main(%q: !q, %k: !k, %v: !k, %mask: !mask, %x: !x, %y: !y) -> (!f, !f, !f, !f) {
  %hidden = "tf.Const"() {value = dense<0xFF800000> : tensor<f32>} : () -> !f
  %0 = "tf.Einsum"(%q, %k) {equation = "bqhd,bkhd->bhqk"} : (!q, !k) -> !f
  %1 = "tf.SelectV2"(%mask, %0, %hidden) : (!mask, !f, !f) -> !f
  %2 = "tf.Softmax"(%1) : (!f) -> !f
  %heads = "tf.Einsum"(%2, %v) {equation = "bhqk,bkhd->bqhd"} : (!f, !k) -> !f

  %3 = "tf.MatMul"(%x, %y) {transpose_b = true} : (!x, !y) -> !f
  %4 = "tf.Softmax"(%3) : (!f) -> !f
  %5 = "tf.MatMul"(%4, %y) : (!f, !y) -> !f
  %odd = "tf.AddV2"(%5, %x) : (!f, !x) -> !f

  %6 = "tf.MatMul"(%y, %x) {transpose_b = true} : (!y, !x) -> !f
  %weights = "tf.Softmax"(%6) : (!f) -> !f
  %shown = "tf.MatMul"(%weights, %x) : (!f, !x) -> !f
  return %heads, %odd, %weights, %shown : !f, !f, !f, !f
}
