// A compiled model carries only the families of host calls that it makes, and
// needs no C compiler.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: env PATH=%build/bin tf-compile %s -o top
// RUN: ls top | grep '^libkiln-' | FileCheck %s --match-full-lines --implicit-check-not=lib
// CHECK: libkiln-host-Search.so.0
// CHECK: libkiln-runtime.so
// CHECK: libkiln-runtime.so.0
// RUN: du --summarize --bytes --threshold=-1000000 top | count 1

// RUN: tf-exec top --input 'arg0=[1,9,4]' | FileCheck %s --check-prefix=RESULT
// RESULT: [9, 4]

func.func @main(%x: tensor<3xf32>) -> tensor<*xf32> {
  %k = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0:2 = "tf.TopKV2"(%x, %k) : (tensor<3xf32>, tensor<i32>) -> (tensor<*xf32>, tensor<*xi32>)
  return %0#0 : tensor<*xf32>
}
