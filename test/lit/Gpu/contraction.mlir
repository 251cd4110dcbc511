// The plain schedule of a batch of products and of a padded convolution, with
// their epilogues.

// RUN: tf-opt %s --to-fused=gpu --exec-outline-kernels --gpu-emit | FileCheck %s
// CHECK: schedule = "contraction"
// CHECK: nvvm.barrier0
// CHECK-COUNT-16: math.fma
// CHECK: nvvm.barrier0
// CHECK: schedule = "contraction"
// CHECK-COUNT-16: math.fma
// CHECK: arith.select
// CHECK-NOT: llvm.func

// RUN: %S/Inputs/same-as-cpu.sh %t %s
// RUN: env TFKILN_SIM_AS_HARDWARE=1 %S/Inputs/same-as-cpu.sh %t %s

// RUN: %if cuda-toolkit %{ tf-opt %s --to-fused=gpu --exec-outline-kernels --gpu-emit --lower-to-llvm=approximate=0 --gpu-print-ptx -o /dev/null > %t.ptx %}
// RUN: %if cuda-toolkit %{ FileCheck %s --check-prefix=PTX < %t.ptx %}
// RUN: %if cuda-toolkit %{ %ptxas -arch=sm_80 --warn-on-spills -Werror %t.ptx -o %t.cubin %}
// PTX: ld.shared.v4
// PTX: fma.rn.ftz.f32

!f = tensor<*xf32>

func.func @main(%a: tensor<2x70x37xf32>, %b: tensor<2x67x37xf32>, %image: tensor<2x11x9x5xf32>,
                %filter: tensor<3x3x5x19xf32>, %bias: tensor<19xf32>) -> (!f, !f) {
  %0 = "tf.BatchMatMulV2"(%a, %b) {adj_y = true} : (tensor<2x70x37xf32>, tensor<2x67x37xf32>) -> !f
  %1 = "tf.Conv2D"(%image, %filter) {strides = array<i64: 1, 2, 1, 1>, padding = "SAME"}
      : (tensor<2x11x9x5xf32>, tensor<3x3x5x19xf32>) -> !f
  %2 = "tf.BiasAdd"(%1, %bias) : (!f, tensor<19xf32>) -> !f
  %3 = "tf.Relu"(%2) : (!f) -> !f
  return %0, %3 : !f, !f
}
