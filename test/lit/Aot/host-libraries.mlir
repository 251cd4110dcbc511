// A model whose host calls need other libraries runs from its folder alone, with
// the link line of the docs, wherever the program is started.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: tf-compile %s -o built && mv built text
// RUN: %cxx -x c -I text %examples/compiled/run_model.c -L text -lkiln-runtime '-Wl,-rpath,$ORIGIN/text' -o example
// RUN: cd / && %t/example %t/text | FileCheck %s
// CHECK: 7

// RUN: rm %t/text/libkiln-re2*
// RUN: not %t/example %t/text 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: the host call {{.*}}libkiln-re2

func.func @main(%x: tensor<1xf32>) -> tensor<*xf32> {
  %text = "tf.AsString"(%x) : (tensor<1xf32>) -> tensor<*x!tf.string>
  %seven = "tf.StaticRegexReplace"(%text) {pattern = ".+", rewrite = "7"} : (tensor<*x!tf.string>) -> tensor<*x!tf.string>
  %lower = "tf.StringLower"(%seven) {encoding = "utf-8"} : (tensor<*x!tf.string>) -> tensor<*x!tf.string>
  %0 = "tf.StringToNumber"(%lower) : (tensor<*x!tf.string>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
