// Ops that the processes of one `mpirun` run together, in the same order.

include "dialects/tf/TFBase.td"

def MergeStep : OneOf<["Add", "Mul", "Min", "Max"]>;
def FinalStep : OneOf<["Id", "Div"]>;

defvar GroupKeys = (ins Int32Tensor:$group_size, Int32Tensor:$group_key,
                        Int32Tensor:$instance_key);
defvar OrderingTokens =
  (ins ManyOrNone<ResourceTensor, "Nordering_token">:$ordering_token);
defvar GroupSettings = (ins StringOr<"auto">:$communication_hint,
                            FloatOr<"0.0f">:$timeout_seconds);
defvar ReducedT = Of<"T", AnyTypeOf<[Floats, Indices],
                                    "floating-point, int32 or int64">>;

class TF_Collective<string name, string brief, dag inputs, Of t,
                    string more = "">
    : TF_Op<name, brief, !con(inputs, GroupSettings), (outs t:$data), []> {
  let limits = "A group is one process, or all of them" # more;
}

def CollectiveReduceV2Op : TF_Collective<"CollectiveReduceV2",
  "Combines the processes' tensors, element by element",
  !con((ins ReducedT:$input), GroupKeys, OrderingTokens,
       (ins MergeStep:$merge_op, FinalStep:$final_op)), ReducedT>,
  Ignores<["is_stateless: bool = false", "max_subdivs_per_device: int = -1"]>;

def CollectiveGatherV2Op : TF_Collective<"CollectiveGatherV2",
  "Joins the processes' tensors along their first axis",
  !con((ins AnyT:$input), GroupKeys, OrderingTokens), AnyT, ". No strings">,
  Ignores<["is_stateless: bool = false"]>;

def CollectiveBcastSendV2Op : TF_Collective<"CollectiveBcastSendV2",
  "Gives a tensor to the other processes",
  !con((ins AnyT:$input), GroupKeys), AnyT, ". No strings">;

def CollectiveBcastRecvV2Op : TF_Collective<"CollectiveBcastRecvV2",
  "The tensor that another process sends",
  !con(GroupKeys, (ins IndexOf<"Tshape">:$shape)), AnyT, ". No strings">;

def : HostCalls<>;
