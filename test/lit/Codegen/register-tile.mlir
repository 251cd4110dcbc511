// RUN: tf-opt %s --to-fused --cpu-pack-operands=isa=avx2 --exec-hoist-invariants \
// RUN:   --exec-outline-kernels --exec-plan-memory --cpu-emit=isa=avx2 | FileCheck %s
// RUN: tf-opt %s --to-llvm | FileCheck %s --check-prefix=LLVM

// The tile is 6 rows of two vectors. Its epilogue runs before its only stores, and
// takes four vectors through a polynomial together.
// CHECK-LABEL:    llvm.func internal @contract_1.0
// CHECK:            scf.for {{.*}} iter_args
// CHECK-COUNT-12:     vector.fma {{.*}} : vector<8xf32>
// CHECK-NEXT:         scf.yield
// CHECK-NOT:        llvm.store
// CHECK:            math.tanh {{.*}} : vector<32xf32>
// CHECK-COUNT-12:   llvm.store {{.*}} : vector<8xf32>
// CHECK-NOT:        llvm.store
// CHECK:            llvm.return
// CHECK:          llvm.func @host.prepare
// CHECK:          llvm.func @host.main

// tanh is a vector polynomial, not a call.
// LLVM-NOT: tanh
// LLVM:     llvm.intr.fma
// LLVM-NOT: tanh
func.func @main(%x: tensor<12x32xf32>) -> tensor<*xf32> {
  %h = "tf.VarHandleOp"() <{shared_name = "w", dtype = f32, shape = tensor<32x64xf32>}> : () -> tensor<!tf.resource>
  %w = "tf.ReadVariableOp"(%h) : (tensor<!tf.resource>) -> tensor<*xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<12x32xf32>, tensor<*xf32>) -> tensor<*xf32>
  %1 = "tf.Tanh"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
