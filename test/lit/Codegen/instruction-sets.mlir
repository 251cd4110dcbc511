// Each instruction set has a tile that suits its vectors and fills its registers.
// An iteration takes four steps of the sum.

// RUN: tf-opt %s --to-outlined=isa=avx2 | FileCheck %s --check-prefix=AVX2-TILE
// RUN: tf-opt %s --to-vector=isa=avx2 | FileCheck %s --check-prefix=AVX2
// AVX2-TILE: cpu.tile = array<i64: 6, 2>
// AVX2-COUNT-48: vector.fma {{.*}} : vector<8xf32>
// AVX2-NOT:      vector.fma
// AVX2:          scf.yield

// RUN: tf-opt %s --to-outlined=isa=avx512 | FileCheck %s --check-prefix=AVX512-TILE
// RUN: tf-opt %s --to-vector=isa=avx512 | FileCheck %s --check-prefix=AVX512
// AVX512-TILE: cpu.tile = array<i64: 6, 4>
// AVX512:          llvm.intr.prefetch
// AVX512-COUNT-96: vector.fma {{.*}} : vector<16xf32>
// AVX512-NOT:      vector.fma
// AVX512:          scf.yield

// RUN: tf-opt %s --to-outlined=isa=neon | FileCheck %s --check-prefix=NEON-TILE
// RUN: tf-opt %s --to-vector=isa=neon | FileCheck %s --check-prefix=NEON
// NEON-TILE: cpu.tile = array<i64: 6, 4>
// NEON-COUNT-96: vector.fma {{.*}} : vector<4xf32>
// NEON-NOT:      vector.fma
// NEON:          scf.yield

func.func @main(%x: tensor<60x512xf32>) -> tensor<*xf32> {
  %h = "tf.VarHandleOp"() <{shared_name = "w", dtype = f32, shape = tensor<512x640xf32>}> : () -> tensor<!tf.resource>
  %w = "tf.ReadVariableOp"(%h) : (tensor<!tf.resource>) -> tensor<*xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<60x512xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
