// A module's variables and tables are set up when it is loaded, and by a node of its graph.

// RUN: tf-run %s --input arg0=2 --steps 2 | FileCheck %s
// RUN: tf-model convert %s -o %t.pb | FileCheck %s --check-prefix=ADVICE
// RUN: tf-run %t.pb --init init --input arg0=2 --output result0 --steps 2 | FileCheck %s
// CHECK: result0: float32 [] = 41
// ADVICE: --init init

!f = tensor<*xf32>
!i = tensor<*xi64>
!r = tensor<*x!tf.resource>

func.func @main(%key: tensor<i64>) -> !f {
  %table = "tf.HashTableV2"() {key_dtype = i64, value_dtype = f32, shared_name = "t"} : () -> !r
  %none = "tf.Const"() {value = dense<-1.0> : tensor<f32>} : () -> !f
  %found = "tf.LookupTableFindV2"(%table, %key, %none) : (!r, tensor<i64>, !f) -> !f
  %total = "tf.VarHandleOp"() {dtype = f32, shape = tensor<f32>, shared_name = "total"} : () -> !r
  "tf.AssignAddVariableOp"(%total, %found) : (!r, !f) -> ()
  %0 = "tf.ReadVariableOp"(%total) : (!r) -> !f
  return %0 : !f
}

"tf.InitialValue"() {variable = "total", value = dense<1.0> : tensor<f32>} : () -> ()

module attributes {tf.initializer} {
  func.func @main() {
    %table = "tf.HashTableV2"() {key_dtype = i64, value_dtype = f32, shared_name = "t"} : () -> !r
    %keys = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi64>} : () -> !i
    %values = "tf.Const"() {value = dense<[10.0, 20.0]> : tensor<2xf32>} : () -> !f
    "tf.LookupTableImportV2"(%table, %keys, %values) : (!r, !i, !f) -> ()
    return
  }
}
