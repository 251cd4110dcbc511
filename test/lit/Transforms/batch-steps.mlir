// RUN: tf-opt %s --split-input-file --prim-batch-steps | FileCheck %s

// CHECK-LABEL: func @projects
// CHECK:       %[[ALL:.*]] = prim.map (%[[STEP:.*]] < 10, %{{.*}} < 8)
// CHECK:         prim.load %arg0[%[[STEP]], %
// CHECK:       scf.while
// CHECK-NOT:     prim.reduce
// CHECK:         %[[ROW:.*]] = prim.map
// CHECK-NEXT:      prim.load %[[ALL]][x0, %
func.func @projects(%x: tensor<10x4xf32>, %w: tensor<4x8xf32>, %i: tensor<1xi32>, %h: tensor<8xf32>) -> tensor<8xf32> {
  %0 = scf.while (%state = %h) : (tensor<8xf32>) -> tensor<8xf32> {
    %go = exec.is_zero [0]
    scf.condition(%go) %state : tensor<8xf32>
  } do {
  ^bb0(%state: tensor<8xf32>):
    exec.read_dims [x0] = i32 %i : tensor<1xi32>
    %next = prim.map (%n < 8) {
      %sum = prim.reduce addf (%k < 4) {
        %a = prim.load %x[x0, %k] : tensor<10x4xf32>
        %b = prim.load %w[%k, %n] : tensor<4x8xf32>
        %c = arith.mulf %a, %b : f32
        prim.yield %c : f32
      } : f32
      prim.yield %sum : f32
    } : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

// -----

// Each step has weights of its own, so there is nothing to share.
// CHECK-LABEL: func @layers
// CHECK-NEXT:  scf.while
// CHECK:         prim.reduce
func.func @layers(%x: tensor<10x4xf32>, %w: tensor<10x4x8xf32>, %i: tensor<1xi32>, %h: tensor<8xf32>) -> tensor<8xf32> {
  %0 = scf.while (%state = %h) : (tensor<8xf32>) -> tensor<8xf32> {
    %go = exec.is_zero [0]
    scf.condition(%go) %state : tensor<8xf32>
  } do {
  ^bb0(%state: tensor<8xf32>):
    exec.read_dims [x0] = i32 %i : tensor<1xi32>
    %next = prim.map (%n < 8) {
      %sum = prim.reduce addf (%k < 4) {
        %a = prim.load %x[x0, %k] : tensor<10x4xf32>
        %b = prim.load %w[x0, %k, %n] : tensor<10x4x8xf32>
        %c = arith.mulf %a, %b : f32
        prim.yield %c : f32
      } : f32
      prim.yield %sum : f32
    } : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

// -----

// For a long enough sequence, all the steps would not fit in memory.
// CHECK-LABEL: func @widens
// CHECK-NEXT:  scf.while
func.func @widens(%x: tensor<?x4xf32, #prim.dims<[s0]>>, %w: tensor<4x800xf32>, %i: tensor<1xi32>, %h: tensor<800xf32>) -> tensor<800xf32>
    attributes {exec.entry_symbols = 1} {
  %0 = scf.while (%state = %h) : (tensor<800xf32>) -> tensor<800xf32> {
    %go = exec.is_zero [0]
    scf.condition(%go) %state : tensor<800xf32>
  } do {
  ^bb0(%state: tensor<800xf32>):
    exec.read_dims [x1] = i32 %i : tensor<1xi32>
    %next = prim.map (%n < 800) {
      %sum = prim.reduce addf (%k < 4) {
        %a = prim.load %x[x1, %k] : tensor<?x4xf32, #prim.dims<[s0]>>
        %b = prim.load %w[%k, %n] : tensor<4x800xf32>
        %c = arith.mulf %a, %b : f32
        prim.yield %c : f32
      } : f32
      prim.yield %sum : f32
    } : tensor<800xf32>
    scf.yield %next : tensor<800xf32>
  }
  return %0 : tensor<800xf32>
}
