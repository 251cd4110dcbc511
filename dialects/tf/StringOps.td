// Ops on the contents of strings.

include "dialects/tf/TFBase.td"

def Unit : OneOfOr<["BYTE", "UTF8_CHAR"], "BYTE">;
def OnError : OneOfOr<["strict", "replace", "ignore"], "replace">;
def OutputEncoding : OneOf<["UTF-8", "UTF-16-BE", "UTF-32-BE"]>;

class TF_StringMap<string name, string brief, dag more = (ins),
                   Of result = StringTensor>
  : TF_Op<name, brief, !con((ins StringTensor:$input), more),
          (outs result:$output)>;

def StringLengthOp : TF_StringMap<"StringLength",
  "The number of bytes or characters", (ins Unit:$unit), Int32Tensor>;
def StringLowerOp : TF_StringMap<"StringLower", "Converts to lower case",
  (ins StringOr<"">:$encoding)>;
def StringUpperOp : TF_StringMap<"StringUpper", "Converts to upper case",
  (ins StringOr<"">:$encoding)>;
def StringStripOp : TF_StringMap<"StringStrip",
  "Removes white space from both ends">;
def SubstrOp : TF_StringMap<"Substr", "A part of each string",
  (ins Of<"T", Indices>:$pos, Of<"T", Indices>:$len, Unit:$unit)>;

def RegexFullMatchOp : TF_StringMap<"RegexFullMatch",
  "Whether each string matches an RE2 pattern",
  (ins StringTensor:$pattern), BoolTensor>;
def StaticRegexFullMatchOp : TF_StringMap<"StaticRegexFullMatch",
  "`RegexFullMatch`, with a fixed pattern", (ins StrAttr:$pattern), BoolTensor>;
def RegexReplaceOp : TF_StringMap<"RegexReplace",
  "Replaces the matches of an RE2 pattern",
  (ins StringTensor:$pattern, StringTensor:$rewrite,
       Flag<"true">:$replace_global)>;
def StaticRegexReplaceOp : TF_StringMap<"StaticRegexReplace",
  "`RegexReplace`, with a fixed pattern",
  (ins StrAttr:$pattern, StrAttr:$rewrite, Flag<"true">:$replace_global)>;

def StringToHashBucketOp : TF_Op<"StringToHashBucket",
  "A bucket for each string, by MurmurHash",
  (ins StringTensor:$string_tensor, I64Attr:$num_buckets),
  (outs Int64Tensor:$output)>;
def StringToHashBucketFastOp : TF_StringMap<"StringToHashBucketFast",
  "A bucket for each string, by FarmHash",
  (ins I64Attr:$num_buckets), Int64Tensor>;
def StringToHashBucketStrongOp : TF_StringMap<"StringToHashBucketStrong",
  "A bucket for each string, by SipHash",
  (ins I64Attr:$num_buckets, IntList:$key), Int64Tensor>;
def FingerprintOp : TF_Op<"Fingerprint", "Eight bytes of hash for each row",
  (ins AnyT:$data, StringTensor:$method), (outs UInt8Tensor:$fingerprint)>;

def StringJoinOp : TF_Op<"StringJoin", "Joins strings, element by element",
  (ins ManyOrNone<StringTensor>:$inputs, StringOr<"">:$separator),
  (outs StringTensor:$output)>;
def ReduceJoinOp : TF_Op<"ReduceJoin", "Joins strings along some axes",
  (ins StringTensor:$inputs, Int32Tensor:$reduction_indices, Flag<>:$keep_dims,
       StringOr<"">:$separator),
  (outs StringTensor:$output)>;

class TF_StringSplit<string name, string brief, dag more>
  : TF_Op<name, brief, !con((ins StringTensor:$input), more),
          (outs Int64Tensor:$indices, StringTensor:$values, Int64Tensor:$shape)>;

def StringSplitOp : TF_StringSplit<"StringSplit",
  "Splits at any of some bytes, into a sparse tensor",
  (ins StringTensor:$delimiter, Flag<"true">:$skip_empty)>;
def StringSplitV2Op : TF_StringSplit<"StringSplitV2",
  "Splits at a separator or at white space, into a sparse tensor",
  (ins StringTensor:$sep, IntOr<-1>:$maxsplit)>;

defvar RowSplits = IndexOf<"Tsplits", "int64">;

def StringNGramsOp : TF_Op<"StringNGrams", "Joins runs of words in ragged rows",
  (ins StringTensor:$data, RowSplits:$data_splits, StrAttr:$separator,
       IntList:$ngram_widths, StrAttr:$left_pad, StrAttr:$right_pad,
       I64Attr:$pad_width, BoolAttr:$preserve_short_sequences),
  (outs StringTensor:$ngrams, RowSplits:$ngrams_splits)>;

class TF_UnicodeDecode<string name, string brief, dag more = (outs)>
  : TF_Op<name, brief,
          (ins StringTensor:$input, StrAttr:$input_encoding,
               OnError:$errors, IntOr<65533>:$replacement_char,
               Flag<>:$replace_control_characters),
          !con((outs RowSplits:$row_splits, Int32Tensor:$char_values), more)>;

def UnicodeDecodeOp : TF_UnicodeDecode<"UnicodeDecode",
  "The code points of each string, as ragged rows">;
def UnicodeDecodeWithOffsetsOp : TF_UnicodeDecode<"UnicodeDecodeWithOffsets",
  "`UnicodeDecode`, and where each character starts",
  (outs Int64Tensor:$char_to_byte_starts)>;
def UnicodeEncodeOp : TF_Op<"UnicodeEncode",
  "A string for each ragged row of code points",
  (ins Int32Tensor:$input_values, RowSplits:$input_splits,
       OnError:$errors, OutputEncoding:$output_encoding,
       IntOr<65533>:$replacement_char),
  (outs StringTensor:$output)>;

def AsStringOp : TF_Op<"AsString", "Formats each element",
  (ins AnyT:$input, IntOr<-1>:$precision, Flag<>:$scientific, Flag<>:$shortest,
       IntOr<-1>:$width, StringOr<"">:$fill),
  (outs StringTensor:$output)>;
def StringToNumberOp : TF_Op<"StringToNumber", "Reads each string as a number",
  (ins StringTensor:$string_tensor),
  (outs Of<"out_type", AnyTypeOf<[F32, F64, I32, I64, UI32, UI64]>,
           "float32">:$output)>;
def StringFormatOp : TF_Op<"StringFormat", "Fills a template with tensors",
  (ins ListOf<"T">:$inputs, StringOr<"%s">:$template_,
       StringOr<"%s">:$placeholder, IntOr<3>:$summarize),
  (outs StringTensor:$output)>;

def PrintOp : TF_Op<"Print", "Its input, after printing some tensors",
  (ins AnyT:$input, ListOf<"U">:$data, StringOr<"">:$message,
       IntOr<-1>:$first_n, IntOr<3>:$summarize),
  (outs AnyT:$output), []>, Fact_OwnState;
def PrintV2Op : TF_Op<"PrintV2", "Prints a string",
  (ins StringTensor:$input, StringOr<"stderr">:$output_stream,
       StringOr<"\\n">:$end),
  (outs), []>;

def : HostCalls<>;
