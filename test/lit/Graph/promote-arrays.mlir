// RUN: tf-opt %s --tf-promote-arrays | FileCheck %s
// RUN: tf-run %s --input 'arg0=[1,2,3]' | FileCheck %s --check-prefix=RESULT
// RUN: tf-run %s --input 'arg0=[1,2,3]' --shapes dynamic | FileCheck %s --check-prefix=RESULT

!i = tensor<*xi32>
!h = tensor<!tf.resource>

// The array that a loop writes becomes a list that it carries. Its items grow.
// A second list marks the items that have been used.
// CHECK:     %[[EMPTY:.*]] = "tf.TensorListReserve"
// CHECK:     %[[MARKS:.*]] = "tf.TensorListReserve"
// CHECK:     %[[LOOP:.*]]:3 = "tf.WhileRegion"(%{{.*}}, %[[EMPTY]], %[[MARKS]])
// CHECK:       "tf.TensorListSetItem"
// CHECK:       "tf.MarkItems"{{.*}}writes
// CHECK:     "tf.TensorListConcatV2"(%[[LOOP]]#1
// CHECK:     "tf.MarkItems"(%[[LOOP]]#2, {{.*}}clears
// CHECK-NOT: TensorArray
// RESULT:      int32 [3] = [1, 1, 2]
// RESULT-NEXT: int64 [3] = [0, 1, 2]
func.func @main(%x: !i) -> (!i, tensor<*xi64>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !i
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !i
  %size = "tf.Size"(%x) : (!i) -> !i
  %array, %flow = "tf.TensorArrayV3"(%size) {dtype = i32} : (!i) -> (!h, tensor<f32>)
  %count = "tf.WhileRegion"(%zero) ({
  ^bb0(%n: !i):
    %more = "tf.Less"(%n, %size) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%n: !i):
    %begin = "tf.Pack"(%zero) : (!i) -> !i
    %length = "tf.Pack"(%n) : (!i) -> !i
    %prefix = "tf.Slice"(%x, %begin, %length) : (!i, !i, !i) -> !i
    %written = "tf.TensorArrayWriteV3"(%array, %n, %prefix, %flow) : (!h, !i, !i, tensor<f32>) -> tensor<f32>
    %next = "tf.AddV2"(%n, %one) : (!i, !i) -> !i
    "tf.Yield"(%next) : (!i) -> ()
  }) : (!i) -> !i
  %all, %lengths = "tf.TensorArrayConcatV3"(%array, %flow) : (!h, tensor<f32>) -> (!i, tensor<*xi64>)
  return %all, %lengths : !i, tensor<*xi64>
}
