!f = tensor<*xf32>
!i = tensor<*xi32>

// Two products of one input, with weights of either layout. No size is a multiple of
// a word or a vector, and the last column is left to a lone lane.
func.func @main(%x: tensor<7x131xf32>) -> (!f, !f) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> !f
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> !f
  %count = "tf.Const"() {value = dense<10611.0> : tensor<f32>} : () -> !f
  %tenth = "tf.Const"() {value = dense<0.1> : tensor<f32>} : () -> !f
  %tall = "tf.Const"() {value = dense<[131, 81]> : tensor<2xi32>} : () -> !i
  %wide = "tf.Const"() {value = dense<[81, 131]> : tensor<2xi32>} : () -> !i
  %range = "tf.Range"(%zero, %count, %one) : (!f, !f, !f) -> !f
  %squares = "tf.Square"(%range) : (!f) -> !f
  %waves = "tf.Sin"(%squares) : (!f) -> !f
  %small = "tf.Mul"(%waves, %tenth) : (!f, !f) -> !f
  %w = "tf.Reshape"(%small, %tall) : (!f, !i) -> !f
  %v = "tf.Reshape"(%small, %wide) : (!f, !i) -> !f
  %a = "tf.MatMul"(%x, %w) : (tensor<7x131xf32>, !f) -> !f
  %b = "tf.MatMul"(%x, %v) {transpose_b = true} : (tensor<7x131xf32>, !f) -> !f
  %c = "tf.Tanh"(%b) : (!f) -> !f
  return %a, %c : !f, !f
}
