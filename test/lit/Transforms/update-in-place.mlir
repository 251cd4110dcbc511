// RUN: tf-opt %s --split-input-file --to-fused | FileCheck %s

!f = tensor<*xf32>
!i = tensor<*xi32>

// A cache that grows is carried with that axis first, and only the new entry is written.
// CHECK-LABEL: func @main
// CHECK:       } do {
// CHECK-NOT:     prim.empty
// CHECK:         prim.resize {{.*}} to tensor<?x4x8xf32
// CHECK-NEXT:    %[[GROWN:.*]] = prim.scatter {{.*}} < 4, {{.*}} < 1, {{.*}} < 8)
// CHECK-NOT:     prim.scatter
// CHECK:         prim.reduce
// CHECK-NEXT:      prim.load %[[GROWN]]
// CHECK-NOT:     prim.scatter
// CHECK:         scf.yield
func.func @main(%p: tensor<i1>, %cache: tensor<4x3x8xf32>, %x: tensor<4x1x8xf32>) -> (!f, !f) {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !i
  %0:2 = "tf.WhileRegion"(%cache, %x) ({
  ^bb0(%old: !f, %new: !f):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%old: !f, %new: !f):
    %all = "tf.ConcatV2"(%old, %new, %axis) : (!f, !f, !i) -> !f
    %next = "tf.Sum"(%all, %axis) {keep_dims = true} : (!f, !i) -> !f
    "tf.Yield"(%all, %next) : (!f, !f) -> ()
  }) : (tensor<4x3x8xf32>, tensor<4x1x8xf32>) -> (!f, !f)
  return %0#0, %0#1 : !f, !f
}

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>

// One of fixed size is read where it is, and the new entry is scattered into it.
// CHECK-LABEL: func @main
// CHECK:       ^bb0(%[[OLD:[a-z0-9]*]]: tensor<4x6x8xf32>
// CHECK-NOT:     prim.empty
// CHECK:         prim.reduce
// CHECK-NEXT:      prim.load %[[OLD]]
// CHECK:         prim.scatter %[[OLD]] ({{.*}} < 4, {{.*}} < 1, {{.*}} < 8)
// CHECK-NOT:     prim.scatter
// CHECK:         scf.yield
func.func @main(%p: tensor<i1>, %cache: tensor<4x6x8xf32>, %x: tensor<4x1x8xf32>, %at: tensor<3xi32>) -> (!f, !f) {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !i
  %sizes = "tf.Const"() {value = dense<[6, 1]> : tensor<2xi32>} : () -> !i
  %0:2 = "tf.WhileRegion"(%cache, %x) ({
  ^bb0(%old: !f, %new: !f):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%old: !f, %new: !f):
    %all = "tf.ConcatV2"(%old, %new, %axis) : (!f, !f, !i) -> !f
    %next = "tf.Sum"(%all, %axis) {keep_dims = true} : (!f, !i) -> !f
    %parts:2 = "tf.SplitV"(%all, %sizes, %axis) : (!f, !i, !i) -> (!f, !f)
    %updated = "tf.XlaDynamicUpdateSlice"(%parts#0, %parts#1, %at) : (!f, !f, tensor<3xi32>) -> !f
    "tf.Yield"(%updated, %next) : (!f, !f) -> ()
  }) : (tensor<4x6x8xf32>, tensor<4x1x8xf32>) -> (!f, !f)
  return %0#0, %0#1 : !f, !f
}
