// Serialised `Summary` messages, which TensorFlow 1 programs fetch for TensorBoard.

include "dialects/tf/TFBase.td"

class TF_Summary<string name, string brief, dag inputs>
  : TF_Op<name, brief, inputs, (outs StringTensor:$summary)>, Fact_Summary;

def ScalarSummaryOp : TF_Summary<"ScalarSummary", "A number for each tag",
  (ins StringTensor:$tags, RealT:$values)>;
def HistogramSummaryOp : TF_Summary<"HistogramSummary", "A histogram of finite numbers",
  (ins StringTensor:$tag, Of<"T", Reals, "float32">:$values)>;
def ImageSummaryOp : TF_Summary<"ImageSummary", "The first images of a batch, as PNG",
  (ins StringTensor:$tag, Of<"T", AnyTypeOf<[UI8, F16, F32, F64]>, "float32">:$tensor,
       IntOr<3>:$max_images,
       Omissible<ElementsAttr, "{ dtype: DT_UINT8 tensor_shape { dim { size: 4 } } "
                               "int_val: [255, 0, 0, 255] }">:$bad_color)>;
def AudioSummaryV2Op : TF_Summary<"AudioSummaryV2", "The first sounds of a batch, as WAV",
  (ins StringTensor:$tag, FloatTensor:$tensor, FloatTensor:$sample_rate, IntOr<3>:$max_outputs)>;
def TensorSummaryV2Op : TF_Summary<"TensorSummaryV2", "A tensor, for a plug-in",
  (ins StringTensor:$tag, AnyT:$tensor, StringTensor:$serialized_summary_metadata)>;
def MergeSummaryOp : TF_Summary<"MergeSummary", "The values of summaries, whose tags differ",
  (ins Many<StringTensor>:$inputs)>;

def : HostCalls<>;
