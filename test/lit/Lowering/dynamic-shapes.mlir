// RUN: tf-opt %s --tf-decompose --split-input-file | FileCheck %s

!v = tensor<?xf32>

// Sizes that are equal in the example are assumed to be, and become one symbol.
// CHECK-LABEL: func @main
// CHECK-SAME: {tf.dims = #prim.dims<[s0]>}
// CHECK-SAME: {tf.dims = #prim.dims<[s0]>}
// CHECK-SAME: exec.entry_symbols = 2
// CHECK-NEXT: prim.map (%[[I:.*]] < s0)
// CHECK-NEXT: prim.load %arg0[%[[I]]]
// CHECK-NEXT: prim.load %arg1[%[[I]]]
func.func @main(%x: !v {tf.dims = #prim.dims<[s0]>}, %y: !v {tf.dims = #prim.dims<[s1]>}) -> !v
    attributes {tf.example = array<i64: 5, 5>} {
  %0 = "tf.AddV2"(%x, %y) : (!v, !v) -> !v
  return %0 : !v
}

// -----

!v = tensor<?xf32>

// Without an example, either side may broadcast.
// CHECK-LABEL: func @main
// CHECK-NEXT: exec.require {{.*}} "AddV2: shapes [{0}] and [{1}] cannot be broadcast together" [s0, s1]
// CHECK-NEXT: exec.set_dims [s2]
// CHECK-NEXT: prim.map (%[[I:.*]] < s2)
// CHECK-NEXT: prim.load %arg0[%[[I]] * min(max(-s0 + 1, s0 - 1), 1)]
func.func @main(%x: !v, %y: !v) -> !v {
  %0 = "tf.AddV2"(%x, %y) : (!v, !v) -> !v
  return %0 : !v
}

// -----

// An assumption that removes no symbol is left for the caller to check.
// CHECK-LABEL: func @main
// CHECK-SAME: -> tensor<?x4xf32, #prim.dims<[floordiv(s0, 4)]>>
// CHECK-SAME: tf.assumptions = #prim.dims<[-s0 + floordiv(s0, 4) * 4]>
// CHECK-NEXT: prim.reshape %arg0
func.func @main(%x: tensor<?xf32> {tf.dims = #prim.dims<[s0]>}) -> tensor<*xf32>
    attributes {tf.example = array<i64: 8>} {
  %shape = "tf.Const"() {value = dense<[-1, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Reshape"(%x, %shape) : (tensor<?xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// A fed shape is read and checked by the host.
// CHECK-LABEL: func @main
// CHECK-NEXT: exec.read_dims [x0, x1] = i32 %arg0
// CHECK-NEXT: exec.require [x0, x1] else 3 "Fill: shape [{0},{1}] has a negative size"
// CHECK-NEXT: exec.set_dims [s2] = [x0]
// CHECK-NEXT: exec.set_dims [s3] = [x1]
// CHECK-NEXT: prim.map (%{{.*}} < s2, %{{.*}} < s3)
func.func @main(%shape: tensor<2xi32>, %x: tensor<f32>) -> tensor<*xf32> {
  %0 = "tf.Fill"(%shape, %x) : (tensor<2xi32>, tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

!f = tensor<*xf32>

// Only the size that grows in a loop gets a symbol, and it is known not to be zero.
// CHECK-LABEL: func @main
// CHECK-NEXT: exec.set_dims [s0] = [0]
// CHECK-NEXT: prim.reshape %arg1 : tensor<1x3xf32> to tensor<?x3xf32, #prim.dims<[s0 + 1]>>
// CHECK-NEXT: scf.while
// CHECK: exec.set_dims [s0] = [s0 + 1]
// CHECK-NEXT: prim.reshape
// CHECK-NEXT: scf.yield
func.func @main(%p: tensor<i1>, %x: tensor<1x3xf32>) -> !f {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%rows: !f):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%rows: !f):
    %more = "tf.ConcatV2"(%rows, %x, %axis) : (!f, tensor<1x3xf32>, tensor<i32>) -> !f
    "tf.Yield"(%more) : (!f) -> ()
  }) : (tensor<1x3xf32>) -> !f
  return %0 : !f
}
