// RUN: rm -rf %t && split-file %s %t && cd %t

// Unknown sizes that meet are taken to be equal, and others stay free.
// RUN: tf-compile add.mlir -o add
// RUN: tf-exec add --input 'arg0=[[1,2],[3,4]]' --input 'arg1=[[10],[20]]' | FileCheck %s --check-prefix=SUM
// SUM: [2,2] = {{\[\[}}11, 12], [23, 24]]
// RUN: not tf-exec add --input 'arg0=[[1,2],[3,4]]' --input 'arg1=[[10]]' 2>&1 | FileCheck %s --check-prefix=EQUAL
// EQUAL: input 'arg1' has shape [1,1], but its axis 0 must match an earlier one of 2

// RUN: not tf-compile sum.mlir -o sum 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: the rank of input 'arg0' is unknown; give it with --shape
// RUN: not tf-compile sum.mlir -o sum --shape 'arg0=?,?' 2>&1 | FileCheck %s --check-prefix=AXIS
// AXIS: fix the value of input 'arg1' with --constant
// RUN: tf-compile sum.mlir -o sum --shape 'arg0=?,?' --constant arg1=1
// RUN: tf-exec sum --input 'arg0=[[1,2,3],[4,5,6]]' | FileCheck %s --check-prefix=ROWS
// ROWS: [2] = [6, 15]

// RUN: not tf-compile squeeze.mlir -o squeeze 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: it cannot be compiled ahead of time, so use tf-run

//--- add.mlir
func.func @main(%x: tensor<?x?xf32>, %y: tensor<?x1xf32>) -> tensor<*xf32> {
  %0 = "tf.AddV2"(%x, %y) : (tensor<?x?xf32>, tensor<?x1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

//--- sum.mlir
func.func @main(%x: tensor<*xf32>, %axis: tensor<i32>) -> tensor<*xf32> {
  %0 = "tf.Sum"(%x, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

//--- squeeze.mlir
func.func @main(%x: tensor<4xi1>) -> tensor<*xi64> {
  %0 = "tf.Where"(%x) : (tensor<4xi1>) -> tensor<*xi64>
  %1 = "tf.Squeeze"(%0) : (tensor<*xi64>) -> tensor<*xi64>
  return %1 : tensor<*xi64>
}
