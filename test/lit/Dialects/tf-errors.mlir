// RUN: tf-opt %s --split-input-file --verify-diagnostics

func.func @operand_dtypes(%x: tensor<f32>, %y: tensor<i32>) {
  // expected-error @+1 {{needs one dtype for 'x' and 'y', but has float32 and int32}}
  %0 = "tf.AddV2"(%x, %y) : (tensor<f32>, tensor<i32>) -> tensor<f32>
  return
}

// -----

func.func @result_dtype(%x: tensor<ui8>) {
  // expected-error @+1 {{needs one dtype for 'input' and 'output', but has uint8 and string}}
  %0 = "tf.Identity"(%x) : (tensor<ui8>) -> tensor<!tf.string>
  return
}

// -----

func.func @dtype_constraint(%x: tensor<i32>) {
  // expected-error @+1 {{operand #0 must be tensor of floating-point values}}
  %0 = "tf.Softmax"(%x) : (tensor<i32>) -> tensor<i32>
  return
}

// -----

func.func @empty_list() {
  // expected-error @+1 {{needs at least one tensor in 'inputs'}}
  %0 = "tf.AddN"() : () -> tensor<f32>
  return
}

// -----

func.func @list_lengths(%x: tensor<f32>) {
  // expected-error @+1 {{needs as many tensors in 'output' as in 'input'}}
  %0 = "tf.IdentityN"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @loop_results(%x: tensor<i1>) {
  // expected-error @+1 {{must have a result for each input, of the same dtype}}
  "tf.WhileRegion"(%x) ({
    "tf.Yield"(%x) : (tensor<i1>) -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) : (tensor<i1>) -> ()
  return
}

// -----

func.func @loop_arguments(%x: tensor<i1>) {
  // expected-error @+1 {{region 1 must take the dtypes}}
  "tf.WhileRegion"() ({
    "tf.Yield"(%x) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: tensor<i1>):
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @loop_condition() {
  // expected-error @+1 {{region 0 must yield one condition}}
  "tf.WhileRegion"() ({
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @branch_results(%p: tensor<i1>, %x: tensor<f32>) {
  // expected-error @+1 {{region 1 must yield the dtypes}}
  %0 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<f32>
  return
}

// -----

func.func @no_branch(%i: tensor<i32>) {
  // expected-error @+1 {{needs at least one branch}}
  "tf.CaseRegion"(%i) : (tensor<i32>) -> ()
  return
}

// -----

func.func @unknown_attribute(%x: tensor<*xf32>) {
  // expected-error @+1 {{has no attribute 'transpose_B'; did you mean 'transpose_b'?}}
  %0 = "tf.MatMul"(%x, %x) {transpose_B = true} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @unknown_property(%x: tensor<*xf32>) {
  // expected-error @+1 {{has no attribute 'transpose_B'; did you mean 'transpose_b'?}}
  %0 = "tf.MatMul"(%x, %x) <{transpose_B = true}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @bad_choice(%x: tensor<*xf32>) {
  // expected-error @+1 {{needs 'SAME', 'VALID' or 'EXPLICIT' for padding, not 'same'}}
  %0 = "tf.Conv2D"(%x, %x) {strides = array<i64: 1, 1, 1, 1>, padding = "same"}
      : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @wrong_sizes(%x: tensor<?x3xf32>, %w: tensor<3x4xf32>) {
  %fine = "tf.MatMul"(%x, %w) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<2x?xf32>
  // expected-error @+1 {{result 0 is declared as tensor<?x5xf32>, but is tensor<?x4xf32>}}
  %0 = "tf.MatMul"(%x, %w) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<?x5xf32>
  return
}

// -----

func.func @wrong_rank(%x: tensor<2x3xf32>) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<*xi32>
  // expected-error @+1 {{result 0 is declared as tensor<1x3xf32>, but is tensor<3xf32>}}
  %0 = "tf.Sum"(%x, %axis) : (tensor<2x3xf32>, tensor<*xi32>) -> tensor<1x3xf32>
  return
}
