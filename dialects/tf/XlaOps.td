// XLA's own ops, which libraries use in graphs that they mean to compile.

include "dialects/tf/TFBase.td"

defvar XlaIndices = Of<"Tindices", Indices>;

def XlaDynamicSliceOp : TF_Op<"XlaDynamicSlice",
  "A block, whose start is moved as far as it must be for the block to fit",
  (ins AnyT:$input, XlaIndices:$start_indices, XlaIndices:$size_indices),
  (outs AnyT:$output)>;

def XlaDynamicUpdateSliceOp : TF_Op<"XlaDynamicUpdateSlice",
  "Replaces the block that `XlaDynamicSlice` would read",
  (ins AnyT:$input, AnyT:$update, XlaIndices:$indices), (outs AnyT:$output)>;

def XlaPadOp : TF_Op<"XlaPad",
  "Pads between the elements and at the edges, where a negative amount crops",
  (ins AnyT:$input, AnyT:$padding_value, XlaIndices:$padding_low,
       XlaIndices:$padding_high, XlaIndices:$padding_interior),
  (outs AnyT:$output)>;

def XlaEinsumOp : TF_Op<"XlaEinsum", "`Einsum` of two tensors",
  (ins NumberT:$a, NumberT:$b, StrAttr:$equation), (outs NumberT:$product)>;

def XlaShardingOp : TF_Op<"XlaSharding", "Its input",
  (ins AnyT:$input), (outs AnyT:$output)>,
  Ignores<["sharding: string = ''", "unspecified_dims: list(int) = []"]>;

def XlaOptimizationBarrierOp : TF_Op<"XlaOptimizationBarrier", "Its inputs",
  (ins ListOf<"T">:$input), (outs ListOf<"T">:$output)>;

def XlaCallModuleOp : TF_Op<"XlaCallModule", "Runs StableHLO, as JAX exports it",
  (ins ListOf<"Tin">:$args, I64Attr:$version, StrAttr:$module, ShapeList:$Sout,
       Omissible<StringList, "[]">:$platforms),
  (outs ListOf<"Tout">:$output)>,
  Ignores<["dim_args_spec: list(string) = []",
           "function_list: list(func) = []",
           "has_token_input_output: bool = false",
           "disabled_checks: list(string) = []"]> {
  let limits = "See [JAX](jax.md)";
}
