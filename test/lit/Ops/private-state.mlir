// Nodes of one name in different functions, or in different calls, have their own
// counters and tables. The numbers are TensorFlow's.

// RUN: tf-run %s --steps 2 | FileCheck %s
// CHECK-COUNT-3: float32 [1] = [0.431598
// CHECK:         int64 [] = 1
// CHECK:         int64 [] = 0

!f = tensor<*xf32>
!i = tensor<*xi32>
!l = tensor<*xi64>
!r = tensor<*x!tf.resource>

func.func private @draw() -> !f {
  %shape = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> !i
  %0 = "tf.RandomUniform"(%shape) {seed = 1, seed2 = 2} : (!i) -> !f loc("random")
  return %0 : !f
}

func.func private @first() -> (!f, !f, !l) {
  %0 = call @draw() : () -> !f loc("call")
  %1 = call @draw() : () -> !f loc("call_1")
  %table = "tf.MutableHashTableV2"() {key_dtype = i32, value_dtype = i32} : () -> !r loc("table")
  %key = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> !i
  "tf.LookupTableInsertV2"(%table, %key, %key) : (!r, !i, !i) -> ()
  %size = "tf.LookupTableSizeV2"(%table) : (!r) -> !l
  return %0, %1, %size : !f, !f, !l
}

func.func private @second() -> (!f, !l) {
  %0 = call @draw() : () -> !f loc("call")
  %table = "tf.MutableHashTableV2"() {key_dtype = i32, value_dtype = i32} : () -> !r loc("table")
  %size = "tf.LookupTableSizeV2"(%table) : (!r) -> !l
  return %0, %size : !f, !l
}

func.func @main() -> (!f, !f, !f, !l, !l) {
  %a:3 = call @first() : () -> (!f, !f, !l)
  %b:2 = call @second() : () -> (!f, !l)
  return %a#0, %a#1, %b#0, %a#2, %b#1 : !f, !f, !f, !l, !l
}
