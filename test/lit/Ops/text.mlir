// The expected values are tensorflow-text's.

// DEFINE: %{run} = tf-run %s --input 'words=["Straße","unaffable","x, y"]'
// RUN: %{run} | FileCheck %s
// RUN: %{run} --shapes dynamic | FileCheck %s

!s = tensor<*x!tf.string>
!l = tensor<*xi64>
!t = tensor<*x!tf.resource>

func.func @main(%words: !s {tf.name = "words"}) -> (!s, !s, !l, !s, !l) {
  %0 = "tf.CaseFoldUTF8"(%words) : (!s) -> !s
  // CHECK: ["strasse", "unaffable", "x, y"]

  %cuts = "tf.Const"() {value = dense<"([ ,])"> : tensor<!tf.string>} : () -> !s
  %kept = "tf.Const"() {value = dense<","> : tensor<!tf.string>} : () -> !s
  %1:4 = "tf.RegexSplitWithOffsets"(%0, %cuts, %kept) : (!s, !s, !s) -> (!s, !l, !l, !l)
  // CHECK-NEXT: ["strasse", "unaffable", "x", ",", "y"]
  // CHECK-NEXT: [0, 0, 0, 1, 3]

  %keys = "tf.Const"() {value = dense<["un", "##aff", "##able", "x"]> : tensor<4x!tf.string>} : () -> !s
  %ids = "tf.Const"() {value = dense<[0, 1, 2, 3]> : tensor<4xi64>} : () -> !l
  %table = "tf.HashTableV2"() {key_dtype = !tf.string, value_dtype = i64} : () -> !t
  "tf.InitializeTableV2"(%table, %keys, %ids) : (!t, !s, !l) -> ()
  %2:4 = "tf.WordpieceTokenizeWithOffsets"(%1#0, %table) {suffix_indicator = "##", max_bytes_per_word = 100,
      use_unknown_token = true, unknown_token = "?"} : (!s, !t) -> (!s, !l, !l, !l)
  // CHECK-NEXT: ["?", "un", "##aff", "##able", "x", "?", "?"]
  // CHECK-NEXT: [1, 3, 1, 1, 1]
  return %0, %1#0, %1#1, %2#0, %2#1 : !s, !s, !l, !s, !l
}
