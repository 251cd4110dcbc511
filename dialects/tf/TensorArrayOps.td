// TensorFlow 1's mutable arrays and stacks. tf-promote-arrays turns them into
// tensor lists.

include "dialects/tf/TFBase.td"

def Flow : Fixed<F32, "float32">;
def Item : Of<"dtype">;
def StackItem : Of<"elem_type">;

class TF_ArrayOp<string name, string brief, dag inputs, dag outputs>
    : TF_Op<name, brief, !con((ins ResourceTensor:$handle), inputs), outputs, []>,
  Fact_Array;

def TensorArrayV3Op : TF_Op<"TensorArrayV3", "A new array",
  (ins Int32Tensor:$size, TypeAttr:$dtype, ShapeOrUnknown:$element_shape,
       Flag<>:$dynamic_size, Flag<"true">:$clear_after_read,
       Flag<>:$identical_element_shapes),
  (outs ResourceTensor:$handle, Flow:$flow), []>, Fact_Array,
  Ignores<["tensor_array_name: string = ''"]>;

def TensorArrayGradV3Op : TF_ArrayOp<"TensorArrayGradV3",
  "The array of zeros, one for each source, to which gradients are added",
  (ins Flow:$flow_in, StrAttr:$source),
  (outs ResourceTensor:$grad_handle, Flow:$flow_out)>;

def TensorArrayWriteV3Op : TF_ArrayOp<"TensorArrayWriteV3", "Writes one item",
  (ins Int32Tensor:$index, AnyT:$value, Flow:$flow_in), (outs Flow:$flow_out)>;

def TensorArrayReadV3Op : TF_ArrayOp<"TensorArrayReadV3", "One item",
  (ins Int32Tensor:$index, Flow:$flow_in), (outs Item:$value)>;

def TensorArrayScatterV3Op : TF_ArrayOp<"TensorArrayScatterV3",
  "Writes the rows of a tensor",
  (ins Int32Tensor:$indices, AnyT:$value, Flow:$flow_in), (outs Flow:$flow_out)>;

def TensorArrayGatherV3Op : TF_ArrayOp<"TensorArrayGatherV3", "Some items, as rows",
  (ins Int32Tensor:$indices, Flow:$flow_in, ShapeOrUnknown:$element_shape),
  (outs Item:$value)>;

def TensorArraySplitV3Op : TF_ArrayOp<"TensorArraySplitV3",
  "Writes runs of a tensor's rows",
  (ins AnyT:$value, Fixed<I64, "int64">:$lengths, Flow:$flow_in), (outs Flow:$flow_out)>;

def TensorArrayConcatV3Op : TF_ArrayOp<"TensorArrayConcatV3", "The items, joined",
  (ins Flow:$flow_in, ShapeOrUnknown:$element_shape_except0),
  (outs Item:$value, Fixed<I64, "int64">:$lengths)>;

def TensorArraySizeV3Op : TF_ArrayOp<"TensorArraySizeV3", "The number of items",
  (ins Flow:$flow_in), (outs Int32Tensor:$size)>;

def TensorArrayCloseV3Op : TF_ArrayOp<"TensorArrayCloseV3", "Ends an array's life",
  (ins), (outs)>;

def MarkItemsOp : TF_InternalOp<"MarkItems",
    "Notes a use of an array's items, and fails if the array forbids it", []> {
  let description = [{
    `marks` is a list with an int32 for each item, zero at first. An item may be
    written once, and only before it is read. Unless the op `writes`, it reads:
    one that `clears` may do so once, and only one that `fills` may read an item
    that has no value. With `grows`, an index may be past the end.
  }];
  let arguments = (ins VariantTensor:$marks, Int32Tensor:$indices, UnitAttr:$writes,
                       UnitAttr:$clears, UnitAttr:$fills, UnitAttr:$grows);
  let results = (outs VariantTensor:$new_marks);
}

def StackV2Op : TF_Op<"StackV2", "A new stack",
  (ins Int32Tensor:$max_size, TypeAttr:$elem_type), (outs ResourceTensor:$handle), []>,
  Fact_Array,
  Ignores<["stack_name: string = ''"]>;

def StackPushV2Op : TF_ArrayOp<"StackPushV2", "Pushes a tensor, and gives it",
  (ins AnyT:$elem), (outs AnyT:$output)>,
  Ignores<["swap_memory: bool = false"]>;

def StackPopV2Op : TF_ArrayOp<"StackPopV2", "Pops a tensor",
  (ins), (outs StackItem:$elem)>;

def StackCloseV2Op : TF_ArrayOp<"StackCloseV2", "Ends a stack's life", (ins), (outs)>;

// Older forms, whose handles are strings. Each has the inputs, attributes and first
// outputs of the op that replaces it.

class TF_OlderArrayOp<string name, TF_Op newer, dag inputs, dag outputs>
    : TF_Op<name, "`" # newer.opName # "`, with an older handle", inputs, outputs, []>,
  Fact_Array, ResourceForm<newer.opName>,
  Ignores<!if(!isa<Ignores>(newer), !cast<Ignores>(!cast<string>(newer)).ignored, [])>;

class TF_OlderUse<string name, TF_Op newer> : TF_OlderArrayOp<name, newer,
  !setdagarg(newer.arguments, 0, StringTensor), newer.results>;

foreach v = ["", "V2"] in {
  def TensorArray#v#Op : TF_OlderArrayOp<"TensorArray" # v, TensorArrayV3Op,
    (ins Int32Tensor:$size, TypeAttr:$dtype, ShapeOrUnknown:$element_shape,
         Flag<>:$dynamic_size, Flag<"true">:$clear_after_read),
    (outs StringTensor:$handle)>;
  def TensorArrayGrad#v#Op : TF_OlderArrayOp<"TensorArrayGrad" # v, TensorArrayGradV3Op,
    (ins StringTensor:$handle, Flow:$flow_in, StrAttr:$source),
    (outs StringTensor:$grad_handle)>;
  foreach use = ["Write", "Read", "Scatter", "Gather", "Split", "Concat", "Size", "Close"] in
    def TensorArray#use#v#Op
      : TF_OlderUse<"TensorArray" # use # v, !cast<TF_Op>("TensorArray" # use # "V3Op")>;
}

def StackOp : TF_OlderArrayOp<"Stack", StackV2Op, (ins TypeAttr:$elem_type),
  (outs StringTensor:$handle)>;
foreach use = ["Push", "Pop", "Close"] in
  def Stack#use#Op : TF_OlderUse<"Stack" # use, !cast<TF_Op>("Stack" # use # "V2Op")>;
