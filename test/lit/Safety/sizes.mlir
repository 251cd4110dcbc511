// Sizes that come from data cannot take all the memory, or all the time.

// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: env TFKILN_MEMORY_MB=100 tf-run fill.mlir --input 'arg0=[1000,1000]'
// RUN: not env TFKILN_MEMORY_MB=100 tf-run fill.mlir --input 'arg0=[10000,10000]' 2>&1 | FileCheck %s
// RUN: not tf-run fill.mlir --input 'arg0=[4000000000,4000000000]' 2>&1 | FileCheck %s
// CHECK: error: out of memory

// This is one kernel, which would take hours.
// RUN: not timeout 60 tf-run sums.mlir --input 'arg0=[4000000,40000000]' --timeout 0.1 2>&1 | FileCheck %s --check-prefix=TIME
// TIME: error: the run timed out

//--- fill.mlir
func.func @main(%shape: tensor<2xi64>) -> tensor<*xf32> {
  %one = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.Fill"(%shape, %one) : (tensor<2xi64>, tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

//--- sums.mlir
func.func @main(%shape: tensor<2xi64>) -> tensor<*xf32> {
  %one = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %axis = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.Fill"(%shape, %one) : (tensor<2xi64>, tensor<f32>) -> tensor<*xf32>
  %1 = "tf.Sum"(%0, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
