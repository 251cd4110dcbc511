// By default, work that would not repay its transfers stays on the CPU.

// DEFINE: %{run} = env TFKILN_GPU=sim TFKILN_SIM_AS_HARDWARE=1 tf-run %s --random-inputs --log-placement
// RUN: %{run} --output small 2>&1 | FileCheck %s --implicit-check-not=GPU:0
// CHECK: the GPU is passed over: a run is estimated to take {{[0-9]+}} us on the CPU, and {{[0-9]+}} us there
// CHECK: small: (Tanh): /device:CPU:0

// RUN: %{run} --output small --device gpu 2>&1 | FileCheck %s --check-prefix=USED
// RUN: %{run} --output wanted 2>&1 | FileCheck %s --check-prefix=USED
// RUN: %{run} --output large --threads 1 2>&1 | FileCheck %s --check-prefix=USED
// USED-NOT: passed over
// USED: ): /device:GPU:0

!x = tensor<16xf32>
!m = tensor<384x384xf32>

func.func @main(%x: !x, %m: !m) -> (!x {tf.name = "small"}, !x {tf.name = "wanted"}, !m {tf.name = "large"}) {
  %0 = "tf.Tanh"(%x) : (!x) -> !x loc("small")
  %1 = "tf.Tanh"(%x) {tf.device = "/GPU:0"} : (!x) -> !x loc("wanted")
  %2 = "tf.MatMul"(%m, %m) : (!m, !m) -> !m loc("large")
  return %0, %1, %2 : !x, !x, !m
}
