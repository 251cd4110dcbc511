// Connectionist temporal classification. The logits are [steps, batch, classes].

include "dialects/tf/TFBase.td"

defvar CtcLogits = Of<"T", AnyTypeOf<[F32, F64]>, "float32">;

def CTCGreedyDecoderOp : TF_Op<"CTCGreedyDecoder",
  "The likeliest class at each step, without blanks",
  (ins CtcLogits:$inputs, Int32Tensor:$sequence_length, Flag<>:$merge_repeated,
       IntOr<-1>:$blank_index),
  (outs Int64Tensor:$decoded_indices, Int64Tensor:$decoded_values,
        Int64Tensor:$decoded_shape, CtcLogits:$log_probability)>;

def CTCBeamSearchDecoderOp : TF_Op<"CTCBeamSearchDecoder",
  "The likeliest labellings that a beam search finds; the last class is the blank",
  (ins CtcLogits:$inputs, Int32Tensor:$sequence_length, I64Attr:$beam_width,
       Flag<"true">:$merge_repeated),
  (outs Many<Int64Tensor, "top_paths">:$decoded_indices,
        Many<Int64Tensor, "top_paths">:$decoded_values,
        Many<Int64Tensor, "top_paths">:$decoded_shape, CtcLogits:$log_probability),
  [Stateless, SameVariadicResultSize]>;

def CTCLossOp : TF_Op<"CTCLoss",
  "The negative log-likelihood of each labelling, and its gradient",
  (ins CtcLogits:$inputs, Int64Tensor:$labels_indices, Int32Tensor:$labels_values,
       Int32Tensor:$sequence_length, Flag<>:$preprocess_collapse_repeated,
       Flag<"true">:$ctc_merge_repeated, Flag<>:$ignore_longer_outputs_than_inputs),
  (outs CtcLogits:$loss, CtcLogits:$gradient)>;

def : HostCalls<>;
