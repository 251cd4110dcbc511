// Resource variables, and TensorFlow 1's reference variables.
// tf-resolve-variables turns each op on a reference into its resource form.

include "dialects/tf/TFBase.td"

def Stored : Of<"dtype">;

def VarHandleOp : TF_Op<"VarHandleOp", "A handle to a variable",
  (ins StringOr<"">:$container, StringOr<"">:$shared_name, TypeAttr:$dtype,
       ShapeAttr:$shape),
  (outs ResourceTensor:$resource)>,
  Ignores<["debug_name: string = ''", "allowed_devices: list(string) = []"]> {
  let extraClassDeclaration = [{
    std::string getVariableName() {
      return variableName(getContainer(), getSharedName(), nodeName(*this));
    }
  }];
}

def ReadVariableOp : TF_Op<"ReadVariableOp", "A snapshot of a variable",
  (ins ResourceTensor:$resource), (outs Stored:$value),
  [MemoryEffects<[MemRead]>]>, Fact_ReadsVariable {
  let limits = "The handle is not chosen at run time";
}

def ResourceGatherOp : TF_Op<"ResourceGather", "Rows of a variable, by index",
  (ins ResourceTensor:$resource, Of<"Tindices", Indices>:$indices,
       IntOr<0>:$batch_dims),
  (outs Stored:$output), [MemoryEffects<[MemRead]>]>, Fact_ReadsVariable,
  Ignores<["validate_indices: bool = true"]>;

class TF_Assignment<string name, string brief, dag attributes = (ins)>
  : TF_Op<name, brief,
          !con((ins ResourceTensor:$resource, Stored:$value), attributes),
          (outs), []>, Fact_WritesVariable;

def AssignVariableOp : TF_Assignment<"AssignVariableOp", "Replaces the value",
  (ins Flag<>:$validate_shape)>;
def AssignAddVariableOp : TF_Assignment<"AssignAddVariableOp",
  "Adds to the value, atomically">;
def AssignSubVariableOp : TF_Assignment<"AssignSubVariableOp",
  "Subtracts from the value, atomically">;

def ResourceGatherNdOp : TF_Op<"ResourceGatherNd",
  "Slices of a variable, by index",
  (ins ResourceTensor:$resource, Of<"Tindices", Indices>:$indices),
  (outs Stored:$output), [MemoryEffects<[MemRead]>]>, Fact_ReadsVariable;

def VariableShapeOp : TF_Op<"VariableShape", "The shape of a variable",
  (ins ResourceTensor:$input), (outs IndexOf<"out_type">:$output),
  [MemoryEffects<[MemRead]>]>, Fact_ReadsVariable;

def VarIsInitializedOp : TF_Op<"VarIsInitializedOp",
  "Whether a variable has a value",
  (ins ResourceTensor:$resource), (outs BoolTensor:$is_initialized),
  [MemoryEffects<[MemRead]>]>;

def DisableCopyOnReadOp : TF_Op<"DisableCopyOnRead",
  "Does nothing, since no read copies", (ins ResourceTensor:$resource), (outs)>;

def DestroyResourceOp : TF_Op<"DestroyResourceOp", "Drops a resource",
  (ins ResourceTensor:$resource, Flag<"true">:$ignore_lookup_error), (outs),
  []>;

def ResourceCountUpToOp : TF_Op<"ResourceCountUpTo",
  "Gives a scalar variable's value and adds one, up to a limit",
  (ins ResourceTensor:$resource, I64Attr:$limit),
  (outs Of<"T", Indices>:$output), []>, Fact_WritesVariable;

def InitialValueOp : TF_InternalOp<"InitialValue",
    "The value that a variable has when the module is loaded",
    [HasParent<"::mlir::ModuleOp">]> {
  let description = [{
    `variable` is the shared name, after "container:" if there is a container.
    `key` is the variable's name in a checkpoint, if that is another.

    `"tf.InitialValue"() {variable = "w", value = dense<1.0> : tensor<2xf32>} : () -> ()`
  }];
  let arguments = (ins StrAttr:$variable, OptionalAttr<StrAttr>:$key,
                       ElementsAttr:$value);
}

//===----------------------------------------------------------------------===//
// References
//===----------------------------------------------------------------------===//

class TF_RefVariable<string name, string brief> : TF_Op<name, brief,
  (ins ShapeAttr:$shape, StringOr<"">:$container, StringOr<"">:$shared_name),
  (outs Stored:$ref)>, Fact_GivesReference, Fact_Distinct, Fact_OwnState;

def VariableV2Op : TF_RefVariable<"VariableV2", "A reference to a variable">;
def VariableOp : TF_RefVariable<"Variable",
  "`VariableV2`, where an empty shape is an unknown one">;

def TemporaryVariableOp : TF_Op<"TemporaryVariable",
  "A reference to a variable that lasts for one run",
  (ins ShapeAttr:$shape, StringOr<"">:$var_name), (outs Stored:$ref)>,
  Fact_GivesReference, Fact_Distinct;

def DestroyTemporaryVariableOp : TF_Op<"DestroyTemporaryVariable",
  "The last value of a temporary variable",
  (ins AnyT:$ref, StrAttr:$var_name), (outs AnyT:$value)>, Fact_TakesReference;

def RefIdentityOp : TF_Op<"RefIdentity", "The same reference",
  (ins AnyT:$input), (outs AnyT:$output)>,
  PlainForm<"Identity">, Fact_TakesReference, Fact_GivesReference;

def AssignOp : TF_Op<"Assign", "Replaces the value",
  (ins AnyT:$ref, AnyT:$value, Flag<"true">:$validate_shape,
       Flag<"true">:$use_locking),
  (outs AnyT:$output_ref), []>,
  WritesReference<"AssignVariableOp">, Fact_GivesReference;

class TF_RefUpdate<string name, string brief> : TF_Op<name, brief,
  (ins NumberT:$ref, NumberT:$value, Flag<>:$use_locking),
  (outs NumberT:$output_ref), []>,
  WritesReference<name # "VariableOp">, Fact_GivesReference;

def AssignAddOp : TF_RefUpdate<"AssignAdd", "Adds to the value, atomically">;
def AssignSubOp : TF_RefUpdate<"AssignSub",
  "Subtracts from the value, atomically">;

def IsVariableInitializedOp : TF_Op<"IsVariableInitialized",
  "Whether a variable has a value", (ins Stored:$ref),
  (outs BoolTensor:$is_initialized), [MemoryEffects<[MemRead]>]>,
  ResourceForm<"VarIsInitializedOp">, Fact_TakesReference;

def CountUpToOp : TF_Op<"CountUpTo",
  "Gives a scalar variable's value and adds one, up to a limit",
  (ins Of<"T", Indices>:$ref, I64Attr:$limit),
  (outs Of<"T", Indices>:$output), []>, WritesReference<"ResourceCountUpTo">;
