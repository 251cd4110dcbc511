// RUN: tf-run %s --input 'arg0=[[1,2,3],[4,5,6]]' --input 'arg1=[5,-1]' | FileCheck %s
// RUN: tf-run %s --input 'arg0=[[1,2,3],[4,5,6]]' --input 'arg1=[5,-1]' --shapes dynamic | FileCheck %s

!f = tensor<*xf32>
!i = tensor<*xi32>

func.func @main(%x: tensor<2x3xf32>, %start: tensor<2xi32>) -> (!f, !f, !f) {
  %sizes = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> !i
  %0 = "tf.XlaDynamicSlice"(%x, %start, %sizes) : (tensor<2x3xf32>, tensor<2xi32>, !i) -> !f
  // CHECK: float32 [1,2] = {{\[}}[4, 5]]

  %negated = "tf.Neg"(%0) : (!f) -> !f
  %1 = "tf.XlaDynamicUpdateSlice"(%x, %negated, %start) : (tensor<2x3xf32>, !f, tensor<2xi32>) -> !f
  // CHECK-NEXT: float32 [2,3] = {{\[}}[1, 2, 3], [-4, -5, 6]]

  %nine = "tf.Const"() {value = dense<9.0> : tensor<f32>} : () -> !f
  %low = "tf.Const"() {value = dense<[-1, 1]> : tensor<2xi32>} : () -> !i
  %high = "tf.Const"() {value = dense<[0, -1]> : tensor<2xi32>} : () -> !i
  %gaps = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> !i
  %2 = "tf.XlaPad"(%x, %nine, %low, %high, %gaps) : (tensor<2x3xf32>, !f, !i, !i, !i) -> !f
  // CHECK-NEXT: float32 [1,5] = {{\[}}[9, 4, 9, 5, 9]]
  return %0, %1, %2 : !f, !f, !f
}
