// RUN: tf-opt %s --split-input-file --to-fused --cpu-pack-operands=isa=avx2 | FileCheck %s
// RUN: not tf-opt %s --split-input-file --cpu-pack-operands=isa=mmx 2>&1 | FileCheck %s --check-prefix=ISA

// ISA: 'mmx' is not one of host, sse4, avx2,

// Weights are packed in panels as wide as the tile, padded with zeros.
// CHECK-LABEL: func @main
// CHECK:       %[[PACKED:.*]] = prim.map
// CHECK-NEXT:    prim.load {{.*}} else 0.0
// CHECK:       } : tensor<4x32x16xf32>
// CHECK:       prim.load %[[PACKED]]
// CHECK:       cpu.tile = array<i64: 6, 2>
func.func @main(%x: tensor<12x32xf32>) -> tensor<*xf32> {
  %h = "tf.VarHandleOp"() <{shared_name = "w", dtype = f32, shape = tensor<32x60xf32>}> : () -> tensor<!tf.resource>
  %w = "tf.ReadVariableOp"(%h) : (tensor<!tf.resource>) -> tensor<*xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<12x32xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// A fed matrix that is read once is not worth a copy, even if it is transposed.
// CHECK-LABEL: func @main
// CHECK:       prim.map
// CHECK-NEXT:    prim.reduce
// CHECK-NOT:   cpu.tile
func.func @main(%x: tensor<1x32xf32>, %w: tensor<60x32xf32>) -> tensor<*xf32> {
  %0 = "tf.MatMul"(%x, %w) <{transpose_b = true}> : (tensor<1x32xf32>, tensor<60x32xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// The gradient of a strided convolution reads its filter transposed.
// CHECK-LABEL: func @main
// CHECK:       cpu.tile
func.func @main(%w: tensor<3x3x32x8xf32>, %dy: tensor<2x8x8x8xf32>) -> tensor<*xf32> {
  %sizes = "tf.Const"() <{value = dense<[2, 16, 16, 32]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %0 = "tf.Conv2DBackpropInput"(%sizes, %w, %dy) <{strides = array<i64: 1, 2, 2, 1>, padding = "SAME"}>
      : (tensor<4xi32>, tensor<3x3x32x8xf32>, tensor<2x8x8x8xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
