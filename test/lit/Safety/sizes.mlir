// Sizes that come from data cannot take all the memory, or all the time.

// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: env TFKILN_MEMORY_MB=100 tf-run fill.mlir --input 'arg0=[1000,1000]'
// RUN: not env TFKILN_MEMORY_MB=100 tf-run fill.mlir --input 'arg0=[10000,10000]' 2>&1 | FileCheck %s
// RUN: not tf-run fill.mlir --input 'arg0=[4000000000,4000000000]' 2>&1 | FileCheck %s
// CHECK: error: out of memory

// Memory that is only kept for reuse is given up first.
// RUN: env TFKILN_MEMORY_MB=100 tf-run grow.mlir --input 'arg0=[2000000]' | FileCheck %s --check-prefix=GROWN
// GROWN: float32 [8000000] = [1, 1

// This is one kernel, which would take hours.
// RUN: not timeout 60 tf-run sums.mlir --input 'arg0=[4000000,40000000]' --timeout 0.1 2>&1 | FileCheck %s --check-prefix=TIME
// TIME: error: the run timed out

//--- fill.mlir
func.func @main(%shape: tensor<2xi64>) -> tensor<*xf32> {
  %one = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.Fill"(%shape, %one) : (tensor<2xi64>, tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

//--- grow.mlir
func.func @main(%shape: tensor<1xi64>) -> tensor<*xf32> {
  %one = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %first = "tf.Fill"(%shape, %one) : (tensor<1xi64>, tensor<f32>) -> tensor<*xf32>
  %0 = "tf.WhileRegion"(%first) ({
  ^bb0(%x: tensor<*xf32>):
    %size = "tf.Size"(%x) : (tensor<*xf32>) -> tensor<i32>
    %limit = "tf.Const"() <{value = dense<8000000> : tensor<i32>}> : () -> tensor<i32>
    %goesOn = "tf.Less"(%size, %limit) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%goesOn) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<*xf32>):
    %more = "tf.Const"() <{value = dense<[[0, 500000]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
    %longer = "tf.Pad"(%x, %more) : (tensor<*xf32>, tensor<1x2xi32>) -> tensor<*xf32>
    "tf.Yield"(%longer) : (tensor<*xf32>) -> ()
  }) : (tensor<*xf32>) -> tensor<*xf32>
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
