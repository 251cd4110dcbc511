// Something for each of the CPU's schedules, at sizes that leave edges.

!f = tensor<*xf32>

func.func @main(%image: tensor<1x64x50x24xf32>, %filter: tensor<3x3x24x70xf32>,
                %window: tensor<3x3x70x1xf32>, %keys: tensor<19x70xf32>) -> (!f, !f) {
  %0 = "tf.Conv2D"(%image, %filter) {strides = array<i64: 1, 1, 1, 1>, padding = "SAME"}
      : (tensor<1x64x50x24xf32>, tensor<3x3x24x70xf32>) -> !f
  %1 = "tf.Erfc"(%0) : (!f) -> !f
  %2 = "tf.DepthwiseConv2dNative"(%1, %window) {strides = array<i64: 1, 2, 2, 1>, padding = "SAME"}
      : (!f, tensor<3x3x70x1xf32>) -> !f
  %3 = "tf.Tanh"(%2) : (!f) -> !f
  %4 = "tf.BatchMatMulV2"(%3, %keys) {adj_y = true} : (!f, tensor<19x70xf32>) -> !f
  %5 = "tf.Softmax"(%4) : (!f) -> !f
  %6 = "tf.MaxPool"(%2) {ksize = array<i64: 1, 5, 5, 1>, strides = array<i64: 1, 5, 5, 1>, padding = "SAME"} : (!f) -> !f
  return %5, %6 : !f, !f
}
