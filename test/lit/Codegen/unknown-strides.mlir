// RUN: tf-opt %s --to-vector=isa=avx2 | FileCheck %s

// The rows of a tile share the part of their address that the loops change.
// CHECK:      llvm.func internal @contract{{.*}}llvm.dereferenceable = 24
// CHECK:      iter_args
// CHECK:      %[[ROW0:.*]] = llvm.getelementptr %arg3[
// CHECK-NEXT: llvm.load %[[ROW0]]
// CHECK:      %[[ROW1:.*]] = llvm.getelementptr %[[ROW0]][
// CHECK-NEXT: llvm.load %[[ROW1]]
// CHECK:      %[[ROW2:.*]] = llvm.getelementptr %[[ROW0]][
// CHECK-NEXT: llvm.load %[[ROW2]]
func.func @main(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = "tf.MatMul"(%a, %b) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
