// The normalisers and tokenisers of tensorflow-text. Offsets count bytes.

include "dialects/tf/TFBase.td"

def CaseFoldUTF8Op : TF_Op<"CaseFoldUTF8", "Unicode's NFKC_Casefold",
  (ins StringTensor:$input), (outs StringTensor:$output)>;
def NormalizeUTF8Op : TF_Op<"NormalizeUTF8", "Unicode's NFC, NFD, NFKC or NFKD",
  (ins StringTensor:$input, StrAttr:$normalization_form), (outs StringTensor:$output)>;
def FastBertNormalizeOp : TF_Op<"FastBertNormalize", "Replaces characters as a stored table says",
  (ins StringTensor:$input_values, UInt8Tensor:$fast_bert_normalizer_model, Flag<>:$get_offsets),
  (outs StringTensor:$output_values, Int64Tensor:$output_offsets, Int64Tensor:$output_row_splits)>;

def RegexSplitWithOffsetsOp : TF_Op<"RegexSplitWithOffsets",
  "Splits at the matches of a pattern, and keeps those that match another",
  (ins StringTensor:$input, StringTensor:$delim_regex_pattern,
       StringTensor:$keep_delim_regex_pattern),
  (outs StringTensor:$tokens, Int64Tensor:$begin_offsets, Int64Tensor:$end_offsets,
        Int64Tensor:$row_splits)>;
def WhitespaceTokenizeOp : TF_Op<"TFText>WhitespaceTokenizeWithOffsetsV2",
  "Splits at the characters of a bit set",
  (ins StringTensor:$input_values, StringTensor:$input_config),
  (outs StringTensor:$output_tokens, Int64Tensor:$output_row_splits,
        Int32Tensor:$output_start_offsets, Int32Tensor:$output_end_offsets)>;

def WordpieceTokenizeOp : TF_Op<"WordpieceTokenizeWithOffsets",
  "Cuts words into the longest pieces that a table has",
  (ins StringTensor:$input_values, ResourceTensor:$vocab_lookup_table, StrAttr:$suffix_indicator,
       I64Attr:$max_bytes_per_word, IntOr<0>:$max_chars_per_token, BoolAttr:$use_unknown_token,
       StrAttr:$unknown_token, Flag<>:$split_unknown_characters,
       OneOfOr<["row_lengths", "row_splits"], "row_lengths">:$output_row_partition_type),
  (outs StringTensor:$output_values, Int64Tensor:$output_row_lengths, Int64Tensor:$start_values,
        Int64Tensor:$limit_values), []>, Fact_HostState;
def FastWordpieceTokenizeOp : TF_Op<"FastWordpieceTokenizeWithOffsets",
  "Cuts words or texts into the longest pieces that a stored vocabulary has",
  (ins StringTensor:$input_values, UInt8Tensor:$wp_model),
  (outs StringTensor:$output_subwords, Int64Tensor:$output_ids, Int64Tensor:$output_row_splits,
        Int64Tensor:$start_values, Int64Tensor:$end_values)>;
def FastWordpieceDetokenizeOp : TF_Op<"TFText>FastWordpieceDetokenize",
  "Joins the pieces of each row into words",
  (ins Int32Tensor:$input_values, Int64Tensor:$input_row_splits, UInt8Tensor:$wp_model),
  (outs StringTensor:$output_words)>;

def TextSplits : IndexOf<"Tsplits", "int64">;
defvar Segments = (ins Int32Tensor:$max_sequence_length, Many<AnyT>:$input_values,
                       Many<TextSplits>:$input_row_splits);

def RoundRobinTrimOp : TF_Op<"TFText>RoundRobinTrim",
  "Trims the rows of several ragged tensors, which take turns at a shared length", Segments,
  (outs Many<AnyT>:$values, Many<TextSplits>:$row_splits),
  [Stateless, SameVariadicOperandSize, SameVariadicResultSize]>;
def RoundRobinMasksOp : TF_Op<"TFText>RoundRobinGenerateMasks",
  "Which values `TFText>RoundRobinTrim` keeps", Segments, (outs Many<BoolTensor>:$masks),
  [Stateless, SameVariadicOperandSize]>;

def SentencepieceOp : TF_Op<"SentencepieceOp", "A handle to a SentencePiece model",
  (ins StringOr<"">:$model), (outs ResourceTensor:$handle), []>, Fact_HostState;

class TF_Sentencepiece<string name, string brief, dag inputs, dag outputs>
  : TF_Op<"Sentencepiece" # name # "Op", brief, !con((ins ResourceTensor:$sp_handle), inputs),
          outputs, []>, Fact_HostState;

class Pieces<string attr> : Of<attr, AnyTypeOf<[I32, TF_String]>, "int32">;
defvar Framing = (ins BoolTensor:$add_bos, BoolTensor:$add_eos, BoolTensor:$reverse);
defvar Sampling = !con((ins StringTensor:$input, Int32Tensor:$nbest_size, FloatTensor:$alpha),
                       Framing, (ins Flag<>:$return_nbest));
defvar Tokenized = (outs Pieces<"out_type">:$output_values, TextSplits:$output_splits);

def SentencepieceTokenizeOp : TF_Sentencepiece<"Tokenize", "The pieces of each text, or their ids",
  Sampling, Tokenized>;
def SentencepieceTokenizeWithOffsetsOp : TF_Sentencepiece<"TokenizeWithOffsets",
  "`SentencepieceTokenizeOp`, and where each piece is", Sampling,
  !con(Tokenized, (outs Int64Tensor:$output_offset_starts, Int64Tensor:$output_offset_limits))>;
def SentencepieceDetokenizeOp : TF_Sentencepiece<"Detokenize", "The text of each row of pieces",
  !con((ins Pieces<"T">:$input_values, TextSplits:$input_splits), Framing),
  (outs StringTensor:$output)>;
def SentencepieceVocabSizeOp : TF_Sentencepiece<"VocabSize", "The number of pieces", (ins),
  (outs Int32Tensor:$vocab_size)>;
def SentencepieceIdToStringOp : TF_Sentencepiece<"IdToString", "The piece with each id",
  (ins Int32Tensor:$input), (outs StringTensor:$values)>;
def SentencepieceStringToIdOp : TF_Sentencepiece<"StringToId", "The id of each piece",
  (ins StringTensor:$input), (outs Int32Tensor:$values)>;

def : HostCalls<>;
