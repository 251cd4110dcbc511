// RUN: tf-opt %s --split-input-file --to-fused | FileCheck %s

// A bias and an activation become the epilogue of a product.
// CHECK-LABEL: func @main
// CHECK:       prim.map
// CHECK-NEXT:    prim.reduce addf
// CHECK:         arith.addf
// CHECK:         arith.select
// CHECK-NOT:   prim.map
func.func @main(%x: tensor<4x8xf32>, %w: tensor<8x16xf32>, %b: tensor<16xf32>) -> tensor<*xf32> {
  %0 = "tf.MatMul"(%x, %w) : (tensor<4x8xf32>, tensor<8x16xf32>) -> tensor<*xf32>
  %1 = "tf.BiasAdd"(%0, %b) : (tensor<*xf32>, tensor<16xf32>) -> tensor<*xf32>
  %2 = "tf.Relu"(%1) : (tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// -----

// An operand that a product reads many times is computed once, before it.
// CHECK-LABEL: func @main
// CHECK:       %[[EXP:.*]] = prim.map
// CHECK:         math.exp
// CHECK:       prim.map
// CHECK:         prim.reduce
// CHECK-NEXT:      prim.load %[[EXP]]
func.func @main(%x: tensor<4x8xf32>, %w: tensor<8x16xf32>) -> tensor<*xf32> {
  %0 = "tf.Exp"(%x) : (tensor<4x8xf32>) -> tensor<*xf32>
  %1 = "tf.MatMul"(%0, %w) : (tensor<*xf32>, tensor<8x16xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// Padding becomes indexing.
// CHECK-LABEL: func @main
// CHECK:       prim.map
// CHECK-NEXT:    prim.reduce maximumf
// CHECK-NEXT:      prim.load %arg0[{{.*}}] if [{{.*}}] else 0.0
// CHECK-NOT:   prim.map
func.func @main(%x: tensor<1x6x6x4xf32>) -> tensor<*xf32> {
  %p = "tf.Const"() <{value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>}> : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %p) : (tensor<1x6x6x4xf32>, tensor<4x2xi32>) -> tensor<*xf32>
  %1 = "tf.MaxPool"(%0) <{ksize = array<i64: 1, 3, 3, 1>, strides = array<i64: 1, 2, 2, 1>, padding = "VALID"}> : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// Two paddings with different fills do not become one.
// CHECK-LABEL: func @main
// CHECK:       %[[PADDED:.*]] = prim.map
// CHECK:         else 0.0
// CHECK:       prim.load %[[PADDED]]{{.*}} else -3.40282347E+38
func.func @main(%x: tensor<1x6x6x4xf32>) -> tensor<*xf32> {
  %p = "tf.Const"() <{value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>}> : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %p) : (tensor<1x6x6x4xf32>, tensor<4x2xi32>) -> tensor<*xf32>
  %1 = "tf.MaxPool"(%0) <{ksize = array<i64: 1, 3, 3, 1>, strides = array<i64: 1, 1, 1, 1>, padding = "SAME"}> : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// Fusion sees through a reshape of an unknown size, and writes a concatenation
// in place.
// CHECK-LABEL: func @main
// CHECK-NOT:   prim.map
// CHECK:       prim.scatter
// CHECK:         math.tanh
// CHECK:       prim.scatter
// CHECK-NOT:   prim.map
func.func @main(%x: tensor<?x6xf32>) -> tensor<*xf32> {
  %shape = "tf.Const"() <{value = dense<[-1, 2, 3]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %axis = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.Tanh"(%x) : (tensor<?x6xf32>) -> tensor<*xf32>
  %1 = "tf.Reshape"(%0, %shape) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
  %2 = "tf.Reshape"(%x, %shape) : (tensor<?x6xf32>, tensor<3xi32>) -> tensor<*xf32>
  %3 = "tf.ConcatV2"(%1, %2, %axis) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %3 : tensor<*xf32>
}

// -----

// Work on weights alone stays apart, so that it can be done once.
// CHECK-LABEL: func @main
// CHECK:       math.sqrt
// CHECK:       prim.map
// CHECK:         arith.mulf
func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
  %w = "tf.Const"() <{value = dense<[4.0, 9.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %0 = "tf.Sqrt"(%w) : (tensor<2xf32>) -> tensor<*xf32>
  %1 = "tf.Mul"(%x, %0) : (tensor<2xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
