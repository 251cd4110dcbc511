// Large plain products go to cuBLAS, for which the simulator has a stand-in.

// RUN: env TFKILN_SIM_BLAS=1 %S/Inputs/same-as-cpu.sh %t %s 2> %t.calls
// RUN: head -n 3 %t.calls | FileCheck %s
// CHECK:      cublasSgemm(N, N, m=230, n=250, k=300)
// CHECK-NEXT: cublasSgemm(T, N, m=230, n=250, k=300)
// CHECK-NEXT: cublasSgemm(N, T, m=230, n=300, k=250)

!a = tensor<250x300xf32>
!f = tensor<*xf32>

func.func @main(%a: !a, %b: tensor<300x230xf32>, %c: tensor<230x300xf32>, %d: tensor<250x230xf32>) -> (!f, !f, !f) {
  %0 = "tf.MatMul"(%a, %b) : (!a, tensor<300x230xf32>) -> !f
  %1 = "tf.MatMul"(%a, %c) {transpose_b = true} : (!a, tensor<230x300xf32>) -> !f
  %2 = "tf.MatMul"(%a, %d) {transpose_a = true} : (!a, tensor<250x230xf32>) -> !f
  return %0, %1, %2 : !f, !f, !f
}
