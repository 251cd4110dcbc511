// RUN: tf-opt %s --tf-decompose --split-input-file --verify-diagnostics
// RUN: tf-opt %s --tf-infer-shapes --split-input-file --verify-diagnostics

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{MatMul: shapes [2,3] and [2,3] do not fit: size 3 meets size 2}}
  %0 = "tf.MatMul"(%a, %a) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @main(%x: tensor<?xf32> {tf.dims = #prim.dims<[s0]>}, %y: tensor<3xf32>) -> tensor<*xf32>
    attributes {tf.example = array<i64: 2>} {
  // expected-error @+1 {{Mul: shapes [2] and [3] cannot be broadcast together}}
  %0 = "tf.Mul"(%x, %y) : (tensor<?xf32>, tensor<3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @main(%x: tensor<2x3xf32>, %axis: tensor<i32>) -> tensor<*xf32> {
  // expected-error @+1 {{Sum: the axes must be known before the run}}
  %0 = "tf.Sum"(%x, %axis) : (tensor<2x3xf32>, tensor<i32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// expected-error @+1 {{input 'x': it must be a tensor of known rank}}
func.func @main(%x: tensor<*xf32> {tf.name = "x"}) {
  return
}

// -----

// expected-error @+1 {{input '0': tensors of dtype variant are not supported yet}}
func.func @main(%x: tensor<!tf.variant>) {
  return
}

// -----

func.func @main(%p: tensor<i1>, %x: tensor<2xf32>) -> tensor<*xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{WhileRegion: a rank that depends on the path taken cannot exceed 8}}
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%y: tensor<*xf32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: tensor<*xf32>):
    %z = "tf.ExpandDims"(%y, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
    "tf.Yield"(%z) : (tensor<*xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @main() {
  // expected-error @+1 {{PartitionedCall: this op has no lowering; have tf-inline and tf-resolve-variables run?}}
  "tf.PartitionedCall"() {f = @main} : () -> ()
  return
}

// -----

// expected-error @+1 {{there is no function @main}}
module {}
