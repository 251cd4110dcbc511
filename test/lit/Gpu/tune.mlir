// The arithmetic follows the device, the dtype and the precision. A sum is split
// where its results alone would not fill the device.

// RUN: tf-opt %s --to-outlined='gpu sm=70' | FileCheck %s -DF32=fma -DF16=fma -DBF16=fma --implicit-check-not=async
// RUN: tf-opt %s --to-outlined='gpu sm=75' | FileCheck %s -DF32=fma -DF16=f16k8 -DBF16=fma --implicit-check-not=async
// RUN: tf-opt %s --to-outlined='gpu sm=86' | FileCheck %s -DF32=fma -DF16=f16 -DBF16=bf16
// RUN: tf-opt %s --to-outlined='gpu sm=90' | FileCheck %s -DF32=3xtf32 -DF16=f16 -DBF16=bf16
// RUN: tf-opt %s --to-outlined='gpu sm=120 precision=tf32' | FileCheck %s -DF32=tf32 -DF16=f16 -DBF16=bf16
// RUN: tf-opt %s --to-outlined='gpu sm=80 precision=int8' | FileCheck %s -DF32=bf16 -DF16=f16 -DBF16=bf16
// CHECK: math = "[[F32]]", splits =
// CHECK: math = "[[F16]]"
// CHECK: math = "[[BF16]]"
// CHECK: gpu.tuning = {splits = {{[0-9]+}} : i64, team = 256 : i64}
// CHECK: gpu.tuning = {splits = {{[0-9]+}} : i64, team = 32 : i64}

// RUN: %S/Inputs/same-as-cpu.sh %t %s
// RUN: env TFKILN_SIM_SM=75 %S/Inputs/same-as-cpu.sh %t %s

// DEFINE: %{sm} =
// DEFINE: %{assemble} = tf-opt %s --to-ptx=sm=%{sm} -o /dev/null > %t.ptx && \
// DEFINE:   %ptxas -arch=sm_%{sm} --warn-on-spills -Werror %t.ptx -o %t.cubin
// REDEFINE: %{sm} = 75
// RUN: %if cuda-toolkit %{ %{assemble} %}
// REDEFINE: %{sm} = 80
// RUN: %if cuda-toolkit %{ %{assemble} %}
// REDEFINE: %{sm} = 90
// RUN: %if cuda-toolkit %{ %{assemble} %}

// RUN: tf-opt %s --to-ptx=sm=90 -o /dev/null | FileCheck %s --check-prefix=PTX
// PTX-DAG: cp.async.cg.shared.global
// PTX-DAG: ldmatrix.sync.aligned.m8n8.x4.trans
// PTX-DAG: mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32
// PTX-DAG: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// PTX-DAG: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// PTX-DAG: atom{{.*}}.inc.u32

!f = tensor<*xf32>
!i = tensor<*xi32>

func.func @main(%a: tensor<24x4096xf32>, %h: tensor<40x72xi1>, %g: tensor<72x48xi1>, %n: tensor<9000x40xi32>)
    -> (!f, tensor<*xf16>, tensor<*xbf16>, !i, !i, tensor<*xf16>, tensor<*xf16>) {
  %0 = "tf.MatMul"(%a, %a) {transpose_b = true} : (tensor<24x4096xf32>, tensor<24x4096xf32>) -> !f
  // Sums of zeros and ones are exact in any order. Results are not fused away.
  %h16 = "tf.Cast"(%h) : (tensor<40x72xi1>) -> tensor<*xf16>
  %g16 = "tf.Cast"(%g) : (tensor<72x48xi1>) -> tensor<*xf16>
  %1 = "tf.MatMul"(%h16, %g16) : (tensor<*xf16>, tensor<*xf16>) -> tensor<*xf16>
  %hb = "tf.Cast"(%h) : (tensor<40x72xi1>) -> tensor<*xbf16>
  %gb = "tf.Cast"(%g) : (tensor<72x48xi1>) -> tensor<*xbf16>
  %2 = "tf.MatMul"(%gb, %hb) {transpose_a = true, transpose_b = true} : (tensor<*xbf16>, tensor<*xbf16>) -> tensor<*xbf16>
  %both = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> !i
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !i
  %3 = "tf.Sum"(%n, %both) : (tensor<9000x40xi32>, !i) -> !i
  %4 = "tf.Sum"(%n, %zero) : (tensor<9000x40xi32>, !i) -> !i
  return %0, %1, %2, %3, %4, %h16, %g16 : !f, tensor<*xf16>, tensor<*xbf16>, !i, !i, tensor<*xf16>, tensor<*xf16>
}
