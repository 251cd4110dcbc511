// RUN: tf-opt %s --tf-decompose --split-input-file | FileCheck %s

// CHECK-LABEL: func @main
// CHECK-SAME: {tf.name = "a"}
// CHECK-SAME: -> (tensor<2x4xf32> {tf.name = "product"})
// CHECK-NEXT: prim.map (%[[M:.*]] < 2, %[[N:.*]] < 4) {
// CHECK-NEXT: prim.reduce addf (%[[K:.*]] < 3) {
// CHECK-NEXT: %[[A:.*]] = prim.load %arg0[%[[M]], %[[K]]]
// CHECK-NEXT: %[[B:.*]] = prim.load %arg1[%[[N]], %[[K]]]
// CHECK-NEXT: arith.mulf %[[A]], %[[B]]
func.func @main(%a: tensor<2x3xf32> {tf.name = "a"}, %b: tensor<4x3xf32>) -> (tensor<*xf32> {tf.name = "product"}) {
  %0 = "tf.MatMul"(%a, %b) {transpose_b = true} : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// Padding is a condition on the load.
// CHECK-LABEL: func @main
// CHECK: prim.reduce maximumf (%{{.*}} < 1, %[[TAP:.*]] < 3, %{{.*}} < 1, %{{.*}} < 1)
// CHECK-NEXT: prim.load %arg0[0, %[[ROW:.*]] + %[[TAP]] - 1, 0, 0] if [%[[ROW]] + %[[TAP]] - 1, -%[[ROW]] - %[[TAP]] + 5] else -3.40282347E+38
func.func @main(%x: tensor<1x5x1x1xf32>) -> tensor<*xf32> {
  %0 = "tf.MaxPool"(%x) {ksize = array<i64: 1, 3, 1, 1>, strides = array<i64: 1, 1, 1, 1>, padding = "SAME"} : (tensor<1x5x1x1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// Half types are computed in float32, and rounded after each op.
// CHECK-LABEL: func @main
// CHECK: arith.extf
// CHECK-NEXT: math.exp %{{.*}} : f32
// CHECK-NEXT: arith.truncf %{{.*}} : f32 to bf16
func.func @main(%x: tensor<2xbf16>) -> tensor<*xbf16> {
  %0 = "tf.Exp"(%x) : (tensor<2xbf16>) -> tensor<*xbf16>
  return %0 : tensor<*xbf16>
}

// -----

!f = tensor<*xf32>

// Equal stages merge, as do equal loads; a stage that differs only inside stays.
// CHECK-LABEL: func @main
// CHECK-NEXT: %[[NEG:.*]] = prim.map
// CHECK: %[[ABS:.*]] = prim.map
// CHECK: %[[PRODUCT:.*]] = prim.map
// CHECK-NEXT: %[[X:.*]] = prim.load %[[NEG]]
// CHECK-NEXT: arith.mulf %[[X]], %[[X]]
// CHECK: return %[[PRODUCT]], %[[ABS]]
func.func @main(%x: tensor<2xf32>) -> (!f, !f) {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> !f
  %1 = "tf.Neg"(%x) : (tensor<2xf32>) -> !f
  %2 = "tf.Abs"(%x) : (tensor<2xf32>) -> !f
  %3 = "tf.Mul"(%0, %1) : (!f, !f) -> !f
  return %3, %2 : !f, !f
}

// -----

!f = tensor<*xf32>
!r = tensor<!tf.resource>

// A read that gives only a size stays if that size is unknown.
// CHECK-LABEL: func @main
// CHECK-NEXT: exec.read_variable invariant "unknown" as tensor<?xf32, #prim.dims<[s0]>>
// CHECK-NEXT: %[[A:.*]] = prim.constant dense<4> : tensor<i32>
// CHECK-NEXT: exec.require [-s0 + 2147483647]
// CHECK-NEXT: %[[B:.*]] = prim.map () {
// CHECK-NEXT: prim.index [s0]
// CHECK: return %[[A]], %[[B]]
func.func @main() -> (tensor<i32>, tensor<i32>) {
  %a = "tf.VarHandleOp"() {shared_name = "known", dtype = f32, shape = tensor<4xf32>, tf.invariant} : () -> !r
  %b = "tf.VarHandleOp"() {shared_name = "unknown", dtype = f32, shape = tensor<?xf32>, tf.invariant} : () -> !r
  %0 = "tf.ReadVariableOp"(%a) : (!r) -> !f
  %1 = "tf.ReadVariableOp"(%b) : (!r) -> !f
  %2 = "tf.Size"(%0) : (!f) -> tensor<i32>
  %3 = "tf.Size"(%1) : (!f) -> tensor<i32>
  return %2, %3 : tensor<i32>, tensor<i32>
}

// -----

// An update holds the lock from its read to its write.
// CHECK-LABEL: func @main
// CHECK-NEXT: exec.read_variable lock "v"
// CHECK-NEXT: %[[SUM:.*]] = prim.scatter ordered
// CHECK: exec.write_variable "v" = %[[SUM]]
func.func @main(%x: tensor<2xf32>) {
  %v = "tf.VarHandleOp"() {shared_name = "v", dtype = f32, shape = tensor<2xf32>} : () -> tensor<!tf.resource>
  "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf.resource>, tensor<2xf32>) -> ()
  return
}
