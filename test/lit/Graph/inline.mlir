// RUN: tf-opt %s --tf-inline --split-input-file --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not="func private" --implicit-check-not=Identity

!t = tensor<*xf32>

// Calls nest, ops keep their nodes' names and their calls, and what is unused goes.
// CHECK-LABEL: func @main
// CHECK-SAME: -> tensor<*xf32>
// CHECK-NEXT: %[[A:.*]] = "tf.Neg"(%arg0) : (tensor<2xf32>) -> tensor<*xf32> loc(callsite("negate" at fused<"once">[callsite({{.*}} at fused<"twice">
// CHECK-NEXT: %[[B:.*]] = "tf.Neg"(%[[A]]) {{.*}} loc(callsite("negate" at
// CHECK-NEXT: return %[[B]]
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.StatefulPartitionedCall"(%x) {f = @twice} : (tensor<2xf32>) -> tensor<2xf32>
  "tf.NoOp"() : () -> ()
  return %0 : tensor<2xf32>
}

func.func private @twice(%x: !t) -> !t {
  %0 = "tf.PartitionedCall"(%x) {f = @once} : (!t) -> !t
  %1 = call @once(%0) : (!t) -> !t
  return %1 : !t
}

func.func private @once(%x: !t) -> !t {
  %0 = "tf.Neg"(%x) : (!t) -> !t loc("negate")
  %unused = "tf.Exp"(%0) : (!t) -> !t
  %1 = "tf.Identity"(%0) : (!t) -> !t
  return %1 : !t
}

// -----

!t = tensor<*xf32>
!r = tensor<!tf.resource>

// A handle crosses two loops and a branch without being carried by any.
// CHECK-LABEL: func @main
// CHECK-NEXT: %[[V:.*]] = "tf.VarHandleOp"
// CHECK-NEXT: %[[LOOP:.*]] = "tf.WhileRegion"(%arg0) ({
// CHECK: %[[INNER:.*]] = "tf.WhileRegion"(%{{[a-z0-9]*}}) ({
// CHECK: ^bb0
// CHECK: ^bb0(%[[X:[a-z0-9]*]]: tensor<*xf32>
// CHECK-NEXT: "tf.IfRegion"(%[[X]]) ({
// CHECK-NEXT: "tf.ReadVariableOp"(%[[V]])
// CHECK: "tf.Yield"(%[[X]]) :
// CHECK: "tf.AssignVariableOp"(%[[V]], %[[LOOP]])
func.func @main(%x: !t) {
  %v = "tf.VarHandleOp"() {shared_name = "v", dtype = f32, shape = tensor<f32>} : () -> !r
  %0:2 = "tf.While"(%x, %v) {cond = @test, body = @outer} : (!t, !r) -> (!t, !r)
  "tf.AssignVariableOp"(%0#1, %0#0) : (!r, !t) -> ()
  return
}

func.func private @test(%x: !t, %v: !r) -> !t {
  return %x : !t
}

func.func private @outer(%x: !t, %v: !r) -> (!t, !r) {
  %0:2 = "tf.StatelessWhile"(%x, %v) {cond = @test, body = @inner} : (!t, !r) -> (!t, !r)
  return %0#0, %0#1 : !t, !r
}

func.func private @inner(%x: !t, %v: !r) -> (!t, !r) {
  %0:2 = "tf.If"(%x, %x, %v) {then_branch = @read, else_branch = @keep} : (!t, !t, !r) -> (!t, !r)
  return %0#0, %0#1 : !t, !r
}

func.func private @read(%x: !t, %v: !r) -> (!t, !r) {
  %0 = "tf.ReadVariableOp"(%v) : (!r) -> !t
  return %0, %v : !t, !r
}

func.func private @keep(%x: !t, %v: !r) -> (!t, !r) {
  %0:2 = "tf.IdentityN"(%x, %v) : (!t, !r) -> (!t, !r)
  return %0#0, %0#1 : !t, !r
}

// -----

!t = tensor<f32>

// A carried value that feeds only itself is dead; one that feeds a result or
// the condition is not.
// CHECK-LABEL: func @main
// CHECK-NEXT: %[[LOOP:.*]]:3 = "tf.WhileRegion"(%arg0, %arg1, %arg3)
// CHECK-NOT: tf.Exp
// CHECK: return %[[LOOP]]#1
func.func @main(%a: !t, %b: !t, %c: !t, %d: !t) -> !t {
  %0:4 = "tf.While"(%a, %b, %c, %d) {cond = @test, body = @step} : (!t, !t, !t, !t) -> (!t, !t, !t, !t)
  return %0#1 : !t
}

func.func private @test(%a: !t, %b: !t, %c: !t, %d: !t) -> !t {
  return %a : !t
}

func.func private @step(%a: !t, %b: !t, %c: !t, %d: !t) -> (!t, !t, !t, !t) {
  %0 = "tf.Floor"(%a) : (!t) -> !t
  %1 = "tf.Exp"(%c) : (!t) -> !t
  %2 = "tf.Neg"(%d) : (!t) -> !t
  return %0, %d, %1, %2 : !t, !t, !t, !t
}

// -----

// A branch with an effect stays, without its unused result.
// CHECK-LABEL: func @main
// CHECK-NEXT: {{^ *}}"tf.CaseRegion"(%arg0) ({
// CHECK-NEXT: "tf.Assert"(%arg1)
// CHECK-NEXT: "tf.Yield"()
// CHECK-NEXT: }, {
// CHECK-NEXT: "tf.Yield"()
func.func @main(%i: tensor<i32>, %p: tensor<i1>) {
  %0 = "tf.Case"(%i, %p) {branches = [@assert, @invert]} : (tensor<i32>, tensor<i1>) -> tensor<i1>
  return
}

func.func private @assert(%p: tensor<i1>) -> tensor<i1> {
  "tf.Assert"(%p) : (tensor<i1>) -> ()
  return %p : tensor<i1>
}

func.func private @invert(%p: tensor<i1>) -> tensor<i1> {
  %0 = "tf.LogicalNot"(%p) : (tensor<i1>) -> tensor<i1>
  return %0 : tensor<i1>
}
