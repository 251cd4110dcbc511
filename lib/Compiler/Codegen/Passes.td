include "mlir/Pass/PassBase.td"

class CpuPass<string name, list<Option> others = []>
    : Pass<name, "::mlir::ModuleOp"> {
  let options = !listconcat(
    [Option<"isa", "isa", "std::string", "\"host\"",
            "The instruction set, as for tf-compile's --cpu">], others);
}

def NarrowPass : CpuPass<"cpu-narrow",
    [Option<"precision", "precision", "std::string", "\"int8\"",
            "f32, tf32, bf16 or int8">]> {
  let summary = "Multiplies by weights in a lower precision";
  let description = [{
    Runs on fused stages. It takes each float32 product of weights and a tensor
    that varies, if its depth and its width are at least 64 and no windows
    overlap. Narrow copies of the operands are maps, so that of the weights is
    hoisted.

    For int8, each row and each column has a scale of its own, from its largest
    magnitude. The sum is of `prim.dot`s, in `i32`. Weights have eight bits. The
    other operand has as many with VNNI or Arm's `sdot`, and on other x86 CPUs
    as many of sixteen as cannot overflow the sum.

    A CPU that has no instruction for the precision narrows only the weights,
    and only where there are few rows, as it then saves nothing but memory
    traffic.
  }];
}

def WinogradPass : CpuPass<"cpu-winograd"> {
  let summary = "Computes 3x3 convolutions with fewer multiplications";
  let description = [{
    It takes those of float32, stride one and known image size for which a cost
    model finds F(2x2, 3x3) or F(4x4, 3x3) faster. A run in which the input or
    the filter has a NaN, an infinity or a number of 2^24 or more replaces the
    result by the direct sum.
  }];
}

def BandPass : CpuPass<"cpu-band",
    [Option<"workers", "workers", "int64_t", "1", "How many threads will run it">]> {
  let summary = "Cuts chains of stages into bands that fit a core's cache";
  let description = [{
    A chain ends in a contraction or a window, and nothing else may read the
    rest of it. Rows that neighbouring bands both need are computed twice. The
    loop that is cut must have a known size.
  }];
}

def PackOperandsPass : CpuPass<"cpu-pack-operands"> {
  let summary = "Chooses register tiles for contractions, and packs for them";
  let description = [{
    Runs on fused stages, before `exec-hoist-invariants`. It merges the loops of
    each contraction on the CPU, and adds a map that copies an operand into
    panels as wide as the tile, padded with zeros. The contraction reads the
    copy, and records the tile's rows and vectors in `cpu.tile`.

    Invariant operands of known size are packed, since their copy is hoisted.
    Those of a single row, and those that several products share, get narrow
    panels. Others are packed only if they are read often enough to repay the
    copy. A padded or gathered operand is never packed, and a stage that
    already has a `cpu.tile` is left alone.

    For AVX2, the `tensor<32x60xf32>` weights of a product of 12 rows become a
    `tensor<4x32x16xf32>`, and the product gets `cpu.tile = array<i64: 6, 2>`.
  }];
}

def EmitCpuPass : CpuPass<"cpu-emit"> {
  let summary = "Turns kernels into vector code, and host functions into calls";
  let description = [{
    Needs a module whose memory has been planned. Each kernel becomes an
    `llvm.func` with the signature `KilnKernel` of `runtime/Abi.h`, which calls
    a function for each of its phases. Those hold `scf` loops of `vector`,
    `arith`, `math` and `llvm` ops. `@main` and `@prepare` become `@host.main`
    and `@host.prepare`, which call the runtime through `KilnApi`.

    A kernel that is not stitched must return each of its maps, and a stitched
    one cannot hold a scatter. Besides the `prim` ops, a stage may hold only
    `arith` and `math` ops on single elements.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::vector::VectorDialect"];
}

def LowerToLlvmPass : Pass<"lower-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Expands maths functions, and leaves only the llvm dialect";
  let description = [{
    Needs the output of `cpu-emit` or `gpu-emit`; `nvvm` ops pass through. With
    `approximate`, float32 `exp`, `expm1`, `log`, `log1p`, `tanh`, `erf` and
    `erfc` become polynomials. Any other maths function that has no instruction
    becomes a call to the C library, one for each lane of a vector. Conversions
    of bfloat16, and divisions that round up or down, are expanded into integer
    arithmetic.

    The pass fails if an op has no conversion.
  }];
  let options = [Option<"approximates", "approximate", "bool", "true",
                        "Whether polynomials replace the commonest functions">];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::vector::VectorDialect"];
}

def WeighGpuPass : Pass<"gpu-weigh", "::mlir::ModuleOp"> {
  let summary = "Keeps a function on the CPU if the GPU would be slower";
  let description = [{
    Runs on fused stages, before `exec-place`. It estimates a run on each device,
    with the transfers and the launches, and gives the function the attribute
    `exec.passed_over` if the CPU wins. Where sizes are unknown, it must also win
    at 64 times what is typical. A module in which a node asks for the GPU is
    left alone.
  }];
  let options = [Option<"workers", "workers", "int64_t", "1",
                        "How many threads the CPU has">];
}

def SortOnGpuPass : Pass<"gpu-sort", "::mlir::ModuleOp"> {
  let summary = "Replaces the host's sort by stages that fill a GPU";
  let description = [{
    Runs before `exec-place`, on the host calls of `TopKV2` and `NthElement`
    whose row length and `k` are known. Each key counts those that precede it
    among 128 neighbours. The sorted lists are then merged in pairs, as far as
    their first `k`, by a binary search for each result.
  }];
}

def FuseAttentionPass : Pass<"gpu-fuse-attention", "::mlir::ModuleOp"> {
  let summary = "Makes one map of a product, a softmax and another product";
  let description = [{
    Runs on placed stages. It takes float32 attention on the GPU whose scores and
    weights nothing else reads, and which has enough queries. The last product
    gets the attribute `prim.attention`, and computes each weight itself. That
    says what the result is; its schedule computes each score only once.
  }];
  let dependentDialects = ["::mlir::math::MathDialect"];
}

def TuneGpuPass : Pass<"gpu-tune", "::mlir::ModuleOp"> {
  let summary = "Chooses tiles, tensor cores and split sums for the GPU's kernels";
  let description = [{
    Runs on outlined kernels. It gives a `gpu.tuning` to each map that is a
    product with float32 sums, or a reduction with too few results to fill the
    device. A map that already has one is left alone.

    | Field | Means |
    |---|---|
    | `tile` | A block's rows and columns, the depth of one round, and the warps that share that depth. Each is a power of two |
    | `math` | `"fma"`, or for tensor cores `"3xtf32"`, `"tf32"`, `"f16"`, `"f16k8"` (sm_75) or `"bf16"` |
    | `async` | Operands that are only loads are copied with `cp.async` |
    | `team` | For a reduction, in place of those: the threads of a block that share each result |
    | `splits` | The most blocks that share each result |

    For example: `{async, math = "3xtf32", splits = 4, tile = array<i64: 32, 32, 64, 4>}`.
  }];
  let options = [Option<"capability", "sm", "int", "80",
                        "The compute capability, such as 90 for sm_90">,
                 Option<"precision", "precision", "std::string", "\"f32\"",
                        "f32, tf32, bf16 or int8">];
}

def EmitGpuPass : Pass<"gpu-emit", "::mlir::ModuleOp"> {
  let summary = "Leaves only the GPU's kernels, as functions of NVVM and scalar ops";
  let description = [{
    Needs outlined kernels that `exec-place` has put on the GPU. Each becomes an
    `llvm.func` marked `nvvm.kernel`, which says what one thread does. Its
    attribute `schedule` names how the threads share the work, such as
    `"elementwise"` or `"contraction"`. Host functions and the CPU's kernels are
    erased.

    A kernel must have one stage unless it is stitched, and meet the limits of
    `cpu-emit`. Its symbols and buffers must fit in a launch's parameters, and
    the values that a `prim.check` reports in `GpuFailure`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::math::MathDialect"];
}

def PrintPtxPass : Pass<"gpu-print-ptx", "::mlir::ModuleOp"> {
  let summary = "Prints the PTX of lowered kernels, and empties the module";
  let description = [{
    Needs the output of `gpu-emit` and then `lower-to-llvm`. It optimises the
    kernels with LLVM, and writes their PTX to the standard output, for the
    newest of sm_70, sm_75, sm_80 and sm_90 that `sm` allows. Float32 denormals
    flush to zero, unless the module uses float16.

    Kernels that call maths functions need [libdevice](gpu.md#what-it-needs).
  }];
  let options = [Option<"capability", "sm", "int", "80",
                        "The compute capability, such as 90 for sm_90">];
}
