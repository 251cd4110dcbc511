// RUN: tf-opt %s --inline --cse --symbol-dce | FileCheck %s

!f = tensor<*xf32>

// CHECK-LABEL: @symbols_order_their_readers
// CHECK:         prim.map
// CHECK-NOT:     prim.map
// CHECK:         exec.set_dims
// CHECK-NEXT:    prim.map
func.func @symbols_order_their_readers() -> (tensor<i64>, tensor<i64>, tensor<i64>) {
  %0 = prim.map () { %n = prim.index [s0]
    prim.yield %n : i64 } : tensor<i64>
  %1 = prim.map () { %n = prim.index [s0]
    prim.yield %n : i64 } : tensor<i64>
  exec.set_dims [s0] = [s0 + 1]
  %2 = prim.map () { %n = prim.index [s0]
    prim.yield %n : i64 } : tensor<i64>
  return %0, %1, %2 : tensor<i64>, tensor<i64>, tensor<i64>
}

// CHECK-LABEL: @a_reference_is_read_at_each_use
// CHECK-COUNT-2: tf.VariableV2
// CHECK-NEXT:    tf.Neg
// CHECK-NEXT:    tf.Assign
// CHECK-NEXT:    tf.Neg
func.func @a_reference_is_read_at_each_use(%x: !f) -> (!f, !f, !f) {
  %v = "tf.VariableV2"() {shape = tensor<f32>} : () -> !f loc("v")
  %w = "tf.VariableV2"() {shape = tensor<f32>} : () -> !f loc("w")
  %0 = "tf.Neg"(%v) : (!f) -> !f
  %1 = "tf.Assign"(%v, %x) : (!f, !f) -> !f
  %2 = "tf.Neg"(%v) : (!f) -> !f
  return %0, %2, %w : !f, !f, !f
}

// A call that leads to a stream of random numbers names that stream, so it stays.
// CHECK-LABEL: @calls
// CHECK-NEXT:    tf.StatefulPartitionedCall
// CHECK-NEXT:    tf.Neg
// CHECK-NEXT:    return
func.func @calls(%shape: tensor<*xi32>) -> !f {
  %0 = "tf.StatefulPartitionedCall"(%shape) {f = @draw} : (tensor<*xi32>) -> !f
  %1 = "tf.PartitionedCall"(%0) {f = @negate} : (!f) -> !f
  return %1 : !f
}

// CHECK-NOT: @negate
func.func private @negate(%x: !f) -> !f {
  %0 = "tf.Neg"(%x) : (!f) -> !f
  %1 = "tf.Identity"(%0) : (!f) -> !f
  return %1 : !f
}

// CHECK: func.func private @draw
func.func private @draw(%shape: tensor<*xi32>) -> !f {
  %0 = "tf.RandomUniform"(%shape) : (tensor<*xi32>) -> !f
  return %0 : !f
}
