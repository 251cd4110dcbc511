// Split products give infinities and NaNs only where float32 does.

// DEFINE: %{run} = tf-run %s --device gpu-sim --input
// RUN: %{run} 'x=[inf]' | FileCheck %s -DY=inf
// RUN: %{run} 'x=[-inf]' --precision tf32 | FileCheck %s -DY=-inf
// RUN: %{run} 'x=[nan]' | FileCheck %s -DY=nan
// RUN: %{run} 'x=[nan]' --precision tf32 | FileCheck %s -DY=nan
// RUN: %{run} 'x=[3.4028235e38]' | FileCheck %s -DY=3.4028235e+38
// CHECK: = {{\[}}[[Y]], 16]

// RUN: tf-opt %s --to-outlined='gpu sm=90' | FileCheck %s --check-prefix=MATH
// MATH: math = "3xtf32"

!f = tensor<*xf32>
!i = tensor<*xi32>

func.func @main(%x: tensor<1xf32> {tf.name = "x"}) -> !f {
  %one = "tf.Const"() {value = dense<1.0> : tensor<1xf32>} : () -> !f
  %ones = "tf.Const"() {value = dense<1.0> : tensor<16x16xf32>} : () -> !f
  %corner = "tf.Const"() {value = dense<0> : tensor<1x2xi32>} : () -> !i
  %a = "tf.TensorScatterUpdate"(%ones, %corner, %x) : (!f, !i, tensor<1xf32>) -> !f
  %b = "tf.TensorScatterUpdate"(%ones, %corner, %one) : (!f, !i, !f) -> !f
  %y = "tf.MatMul"(%a, %b) : (!f, !f) -> !f
  %places = "tf.Const"() {value = dense<[[0, 3], [1, 3]]> : tensor<2x2xi32>} : () -> !i
  %0 = "tf.GatherNd"(%y, %places) : (!f, !i) -> !f
  return %0 : !f
}
