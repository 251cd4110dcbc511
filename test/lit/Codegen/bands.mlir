// RUN: tf-opt %s --to-outlined=isa=avx512 | FileCheck %s
// RUN: %S/../Gpu/Inputs/same-as-cpu.sh %t %s

// Expanding, a window and projecting are one kernel, which keeps a few rows of
// the wide tensors. A band of the first has a row more than twice the window's.
// CHECK:      exec.kernel @bands_{{.*}} rows 1
// CHECK:        prim.inner} : tensor<[[#BANDS:]]x[[#ROWS:]]x1x96x1x64xf32>
// CHECK:        prim.inner} : tensor<[[#BANDS]]x[[#div(ROWS - 1, 2)]]x1x48x64x1xf32>
// CHECK:      exec.return {{.*}} : tensor<1x48x48x1x8xf32>

// Attention is one kernel too, and its scores exist for one head at a time.
// CHECK:      exec.kernel @bands_
// CHECK:        prim.reduce addf (%{{.*}} < 8)
// CHECK:        prim.reduce maximumf
// CHECK:        math.exp
// CHECK:        prim.reduce addf (%{{.*}} < 192)
// CHECK:        prim.reduce addf (%{{.*}} < 192)
// CHECK:      exec.return

!f = tensor<*xf32>

func.func @main(%q: tensor<4x192x8xf32>, %k: tensor<4x192x8xf32>, %v: tensor<4x192x8xf32>,
                %x: tensor<1x96x96x4xf32>, %expand: tensor<1x1x4x64xf32>,
                %window: tensor<3x3x64x1xf32>, %project: tensor<1x1x64x8xf32>) -> (!f, !f) {
  %0 = "tf.BatchMatMulV2"(%q, %k) {adj_y = true} : (tensor<4x192x8xf32>, tensor<4x192x8xf32>) -> !f
  %1 = "tf.Softmax"(%0) : (!f) -> !f
  %2 = "tf.BatchMatMulV2"(%1, %v) : (!f, tensor<4x192x8xf32>) -> !f

  %3 = "tf.Conv2D"(%x, %expand) {strides = array<i64: 1, 1, 1, 1>, padding = "SAME"}
      : (tensor<1x96x96x4xf32>, tensor<1x1x4x64xf32>) -> !f
  %4 = "tf.DepthwiseConv2dNative"(%3, %window) {strides = array<i64: 1, 2, 2, 1>, padding = "SAME"}
      : (!f, tensor<3x3x64x1xf32>) -> !f
  %5 = "tf.Conv2D"(%4, %project) {strides = array<i64: 1, 1, 1, 1>, padding = "SAME"}
      : (!f, tensor<1x1x64x8xf32>) -> !f
  return %2, %5 : !f, !f
}
