// Each kind of tile and of arithmetic, on operands in each layout: along the
// depth and across it, in whole chunks and not, padded, and with ragged edges.

// RUN: %S/Inputs/each-tuning.sh %t %s EXACT 5e-5
// EXACT: {math = "fma", tile = array<i64: 128, 64, 16, 1>}
// EXACT: {async, math = "fma", splits = 2, tile = array<i64: 16, 32, 64, 4>}
// EXACT: {async, math = "3xtf32", tile = array<i64: 64, 64, 32, 2>}
// EXACT: {async, math = "3xtf32", splits = 3, tile = array<i64: 32, 16, 32, 4>}
// EXACT: {math = "3xtf32", splits = 99, tile = array<i64: 32, 32, 64, 8>}

// RUN: %S/Inputs/each-tuning.sh %t %s FINE 2e-2
// FINE: {async, math = "tf32", tile = array<i64: 32, 128, 32, 2>}
// FINE: {math = "f16", splits = 2, tile = array<i64: 64, 32, 64, 2>}
// FINE: {math = "f16k8", tile = array<i64: 32, 32, 64, 4>}

// RUN: %S/Inputs/each-tuning.sh %t %s ROUGH 2e-1
// ROUGH: {math = "bf16", tile = array<i64: 64, 64, 32, 1>}

// RUN: sed 's/#tuning/{tile = array<i64: 24, 32, 32, 1>}/' %s > %t.odd.mlir
// RUN: not tf-run %t.odd.mlir --random-inputs --device gpu-sim 2>&1 | FileCheck %s
// RUN: sed 's/#tuning/{tiles = 4}/' %s | not tf-opt --to-nvvm 2>&1 | FileCheck %s
// CHECK: gpu.tuning {{.*}}is malformed, or does not suit its stage

!a = tensor<72x136xf32>
!b = tensor<136x40xf32>
!odd = tensor<37x67xf32>
!image = tensor<9x7x8xf32>
!filter = tensor<3x3x8x20xf32>

func.func @main(%a: !a, %b: !b, %odd: !odd, %image: !image, %filter: !filter, %bias: tensor<20xf32>)
    -> (tensor<72x40xf32>, tensor<40x72xf32>, tensor<37x37xf32>, tensor<9x7x20xf32>) {
  %0 = prim.map (%i < 72, %j < 40) {
    %sum = prim.reduce addf (%k < 136) {
      %x = prim.load %a[%i, %k] : !a
      %y = prim.load %b[%k, %j] : !b
      %term = arith.mulf %x, %y : f32
      prim.yield %term : f32
    } : f32
    prim.yield %sum : f32
  } {gpu.tuning = #tuning} : tensor<72x40xf32>
  %1 = prim.map (%i < 40, %j < 72) {
    %sum = prim.reduce addf (%k < 136) {
      %x = prim.load %b[%k, %i] : !b
      %y = prim.load %a[%j, %k] : !a
      %term = arith.mulf %x, %y : f32
      prim.yield %term : f32
    } : f32
    prim.yield %sum : f32
  } {gpu.tuning = #tuning} : tensor<40x72xf32>
  %2 = prim.map (%i < 37, %j < 37) {
    %sum = prim.reduce addf (%k < 67) {
      %x = prim.load %odd[%i, %k] : !odd
      %y = prim.load %odd[%j, 66 - %k] : !odd
      %term = arith.mulf %x, %y : f32
      prim.yield %term : f32
    } : f32
    prim.yield %sum : f32
  } {gpu.tuning = #tuning} : tensor<37x37xf32>
  %3 = prim.map (%i < 9, %j < 7, %n < 20) {
    %sum = prim.reduce addf (%p < 3, %q < 3, %c < 8) {
      %x = prim.load %image[%i + %p - 1, %j + %q - 1, %c]
          if [%i + %p - 1, 9 - %i - %p, %j + %q - 1, 7 - %j - %q] else 0.0 : f32 : !image
      %y = prim.load %filter[%p, %q, %c, %n] : !filter
      %term = arith.mulf %x, %y : f32
      prim.yield %term : f32
    } : f32
    %offset = prim.load %bias[%n] : tensor<20xf32>
    %result = arith.addf %sum, %offset : f32
    prim.yield %result : f32
  } {gpu.tuning = #tuning} : tensor<9x7x20xf32>
  return %0, %1, %2, %3 : tensor<72x40xf32>, tensor<40x72xf32>, tensor<37x37xf32>, tensor<9x7x20xf32>
}
