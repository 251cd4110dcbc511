include "mlir/Pass/PassBase.td"

class CpuPass<string name, list<Option> others = []>
    : Pass<name, "::mlir::ModuleOp"> {
  let options = !listconcat(
    [Option<"isa", "isa", "std::string", "\"host\"",
            "The instruction set: host, sse4, avx2, avx512 or neon">], others);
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
}

def EmitCpuPass : CpuPass<"cpu-emit"> {
  let summary = "Turns kernels into vector code, and host functions into calls";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::vector::VectorDialect"];
}

def LowerToLlvmPass : Pass<"lower-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Expands maths functions, and leaves only the llvm dialect";
  let options = [Option<"approximates", "approximate", "bool", "true",
                        "Whether polynomials replace the commonest functions">];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::vector::VectorDialect"];
}

def EmitGpuPass : Pass<"gpu-emit", "::mlir::ModuleOp"> {
  let summary = "Leaves only the GPU's kernels, as functions of NVVM and scalar ops";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::math::MathDialect"];
}

def PrintPtxPass : Pass<"gpu-print-ptx", "::mlir::ModuleOp"> {
  let summary = "Prints the PTX of lowered kernels, and empties the module";
  let options = [Option<"capability", "sm", "int", "80",
                        "The compute capability, such as 90 for sm_90">];
}
