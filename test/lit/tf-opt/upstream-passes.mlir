// RUN: %S/Inputs/upstream-is-safe.sh %t %s
// RUN: %S/Inputs/upstream-is-safe.sh %t %examples/digits/model

!f = tensor<*xf32>
!i = tensor<*xi32>
!b = tensor<*xi1>

// The loop's tensor grows, so one symbol is set again and again. The branch only chooses.
func.func @main(%x: tensor<?x8xf32>, %w: tensor<8x8xf32>, %v: tensor<8x8xf32>) -> (!f, !f, !f) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !i
  %all = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> !i
  %half = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> !f
  %y = "tf.MatMul"(%x, %w) : (tensor<?x8xf32>, tensor<8x8xf32>) -> !f
  %p = "tf.PartitionedCall"(%y) {f = @normalize} : (!f) -> !f
  %n, %grown = "tf.While"(%zero, %p) {cond = @few, body = @grow} : (!i, !f) -> (!i, !f)
  %mean = "tf.Mean"(%w, %all) : (tensor<8x8xf32>, !i) -> !f
  %large = "tf.Greater"(%mean, %half) : (!f, !f) -> !b
  %chosen = "tf.IfRegion"(%large) ({
    "tf.Yield"(%w) : (tensor<8x8xf32>) -> ()
  }, {
    "tf.Yield"(%v) : (tensor<8x8xf32>) -> ()
  }) : (!b) -> !f
  %shape = "tf.Shape"(%grown) : (!f) -> !i
  %z = "tf.Tanh"(%chosen) : (!f) -> !f
  %sizes = "tf.Cast"(%shape) : (!i) -> !f
  return %grown, %z, %sizes : !f, !f, !f
}

func.func private @normalize(%x: !f) -> !f {
  %0 = "tf.Softmax"(%x) : (!f) -> !f
  %1 = "tf.Identity"(%0) : (!f) -> !f
  return %1 : !f
}

func.func private @few(%n: !i, %x: !f) -> !b {
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> !i
  %0 = "tf.Less"(%n, %three) : (!i, !i) -> !b
  return %0 : !b
}

func.func private @grow(%n: !i, %x: !f) -> (!i, !f) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !i
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !i
  %0 = "tf.AddV2"(%n, %one) : (!i, !i) -> !i
  %1 = "tf.Exp"(%x) : (!f) -> !f
  %2 = "tf.ConcatV2"(%x, %1, %zero) : (!f, !f, !i) -> !f
  return %0, %2 : !i, !f
}
