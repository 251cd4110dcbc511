// A square of vectors is loaded along memory and shuffled, with no gather.

// RUN: tf-opt %s --to-vector=isa=avx2 | FileCheck %s --implicit-check-not=gather
// CHECK-COUNT-8:  llvm.load {{.*}} -> vector<8xf32>
// CHECK-COUNT-24: vector.shuffle
// CHECK-COUNT-8:  llvm.store {{.*}} : vector<8xf32>

func.func @main(%x: tensor<40x24xf32>) -> tensor<*xf32> {
  %order = "tf.Const"() <{value = dense<[1, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = "tf.Transpose"(%x, %order) : (tensor<40x24xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
