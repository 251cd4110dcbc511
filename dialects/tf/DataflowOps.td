// TensorFlow 1's control flow. The importer rebuilds loops and branches from
// these, so no module holds them.

include "dialects/tf/TFBase.td"

class TF_Switch<string name> : TF_Op<name,
  "Passes its input to one output, and leaves the other dead",
  (ins AnyT:$data, BoolTensor:$pred), (outs AnyT:$output_false, AnyT:$output_true)>,
  Fact_Dataflow;
class TF_Merge<string name> : TF_Op<name, "Whichever input is not dead",
  (ins Many<AnyT>:$inputs), (outs AnyT:$output, Int32Tensor:$value_index)>,
  Fact_Dataflow;
class TF_Enter<string name> : TF_Op<name, "Passes its input into a loop",
  (ins AnyT:$data, StrAttr:$frame_name, Flag<>:$is_constant), (outs AnyT:$output)>,
  Fact_Dataflow,
  Ignores<["parallel_iterations: int = 10"]>;
class TF_Exit<string name> : TF_Op<name, "Passes its input out of a loop",
  (ins AnyT:$data), (outs AnyT:$output)>, Fact_Dataflow;
class TF_NextIteration<string name> : TF_Op<name,
  "Passes its input to the next iteration", (ins AnyT:$data), (outs AnyT:$output)>,
  Fact_Dataflow;

class OnReferences<string plain> : PlainForm<plain>, Fact_TakesReference;

def SwitchOp : TF_Switch<"Switch">;
def RefSwitchOp : TF_Switch<"RefSwitch">, OnReferences<"Switch">;
def MergeOp : TF_Merge<"Merge">;
def RefMergeOp : TF_Merge<"RefMerge">, OnReferences<"Merge">;
def EnterOp : TF_Enter<"Enter">;
def RefEnterOp : TF_Enter<"RefEnter">, OnReferences<"Enter">;
def ExitOp : TF_Exit<"Exit">;
def RefExitOp : TF_Exit<"RefExit">, OnReferences<"Exit">;
def NextIterationOp : TF_NextIteration<"NextIteration">;
def RefNextIterationOp : TF_NextIteration<"RefNextIteration">, OnReferences<"NextIteration">;

def LoopCondOp : TF_Op<"LoopCond", "Marks the condition of a loop",
  (ins BoolTensor:$input), (outs BoolTensor:$output)>, Fact_Dataflow;
def ControlTriggerOp : TF_Op<"ControlTrigger",
  "Runs after its control inputs, even if they are dead", (ins), (outs)>;
