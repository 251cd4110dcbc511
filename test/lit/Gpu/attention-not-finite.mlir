// An online softmax has its NaNs and infinities where the plain one does. Each of
// three tiles of keys has one score and one value.

// RUN: tf-opt %s --to-outlined=gpu | FileCheck %s --check-prefix=FUSED
// FUSED: prim.attention

// DEFINE: %{run} = tf-run %s --device gpu-sim --random-inputs --output y --input
// RUN: %{run} 'scores=[-inf, 0, 0]' --input 'values=[5, 1, 1]' | FileCheck %s -DY=1
// RUN: %{run} 'scores=[-inf, -inf, -inf]' --input 'values=[5, 1, 1]' | FileCheck %s -DY=nan
// RUN: %{run} 'scores=[0, inf, 0]' --input 'values=[5, 1, 1]' | FileCheck %s -DY=nan
// RUN: %{run} 'scores=[0, 1, 2]' --input 'values=[inf, 1, 1]' | FileCheck %s -DY=inf
// RUN: %{run} 'scores=[0, 60, 120]' --input 'values=[inf, 1, 1]' | FileCheck %s -DY=nan
// CHECK: y: float32 [1024,2] = {{\[\[}}[[Y]],

!three = tensor<3xf32>
!f = tensor<*xf32>
!i = tensor<*xi32>

func.func @main(%q: tensor<1024x2xf32>, %k: tensor<2x192xf32>, %scores: !three {tf.name = "scores"},
                %values: !three {tf.name = "values"}) -> (!f {tf.name = "y"}) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> !f
  %column = "tf.Const"() {value = dense<[3, 1]> : tensor<2xi32>} : () -> !i
  %once = "tf.Const"() {value = dense<[3, 64]> : tensor<2xi32>} : () -> !i
  %twice = "tf.Const"() {value = dense<[3, 128]> : tensor<2xi32>} : () -> !i
  %keys = "tf.Const"() {value = dense<[1, 192]> : tensor<2xi32>} : () -> !i
  %pairs = "tf.Const"() {value = dense<[192, 2]> : tensor<2xi32>} : () -> !i
  %0 = "tf.Reshape"(%scores, %column) : (!three, !i) -> !f
  %1 = "tf.BroadcastTo"(%0, %once) : (!f, !i) -> !f
  %given = "tf.Reshape"(%1, %keys) : (!f, !i) -> !f
  %2 = "tf.Reshape"(%values, %column) : (!three, !i) -> !f
  %3 = "tf.BroadcastTo"(%2, %twice) : (!f, !i) -> !f
  %v = "tf.Reshape"(%3, %pairs) : (!f, !i) -> !f

  %4 = "tf.MatMul"(%q, %k) : (tensor<1024x2xf32>, tensor<2x192xf32>) -> !f
  %5 = "tf.Mul"(%4, %zero) : (!f, !f) -> !f
  %6 = "tf.AddV2"(%5, %given) : (!f, !f) -> !f
  %7 = "tf.Softmax"(%6) : (!f) -> !f
  %8 = "tf.MatMul"(%7, %v) : (!f, !f) -> !f
  return %8 : !f
}
