// Ops that turn encoded data into tensors, and back.

include "dialects/tf/TFBase.td"

def DctMethod : OneOfOr<["", "INTEGER_FAST", "INTEGER_ACCURATE"], "">;
def JpegFormat : OneOfOr<["", "grayscale", "rgb"], "">;
def DensityUnit : OneOfOr<["in", "cm"], "in">;

def EncodeBase64Op : TF_Op<"EncodeBase64", "Encodes in web-safe base64",
  (ins StringTensor:$input, Flag<>:$pad), (outs StringTensor:$output)>;
def DecodeBase64Op : TF_Op<"DecodeBase64", "Decodes web-safe base64",
  (ins StringTensor:$input), (outs StringTensor:$output)>;

def DecodeRawOp : TF_Op<"DecodeRaw", "Reads the bytes of strings as numbers",
  (ins StringTensor:$bytes, Flag<"true">:$little_endian),
  (outs Of<"out_type", AnyTypeOf<[Numbers, I1]>>:$output)>;
def DecodeCSVOp : TF_Op<"DecodeCSV", "The columns of CSV records",
  (ins StringTensor:$records, ListOf<"OUT_TYPE">:$record_defaults,
       StringOr<",">:$field_delim, Flag<"true">:$use_quote_delim,
       StringOr<"">:$na_value, IntListOr<"">:$select_cols),
  (outs ListOf<"OUT_TYPE">:$output)>;

def SerializeTensorOp : TF_Op<"SerializeTensor", "A serialised `TensorProto`",
  (ins AnyT:$tensor), (outs StringTensor:$serialized)>;
def ParseTensorOp : TF_Op<"ParseTensor", "The tensor in a `TensorProto`",
  (ins StringTensor:$serialized), (outs Of<"out_type">:$output)> {
  let limits = "Rank 8, unless `EnsureShape` or only `Reshape` follows";
}

class TF_ParseExample<string name, string brief, dag inputs, string sparseCount,
                      dag more = (outs), list<Trait> traits = []>
  : TF_Op<name, brief,
          !con((ins StringTensor:$serialized), inputs,
               (ins ListOf<"Tdense">:$dense_defaults, ShapeList:$dense_shapes)),
          !con((outs ManyOrNone<Int64Tensor, sparseCount>:$sparse_indices,
                     ListOf<"sparse_types">:$sparse_values,
                     ManyOrNone<Int64Tensor, sparseCount>:$sparse_shapes,
                     ListOf<"Tdense">:$dense_values), more),
          !listconcat([Stateless, AttrSizedResultSegments], traits)>;

def ParseExampleOp : TF_ParseExample<"ParseExample",
  "The features of a vector of `Example` messages",
  (ins StringTensor:$names, ManyOrNone<StringTensor, "Nsparse">:$sparse_keys,
       ManyOrNone<StringTensor, "Ndense">:$dense_keys),
  "Nsparse", (outs), [AttrSizedOperandSegments]>;
def ParseExampleV2Op : TF_ParseExample<"ParseExampleV2",
  "`ParseExample`, also for one message and for ragged features",
  (ins StringTensor:$names, StringTensor:$sparse_keys, StringTensor:$dense_keys,
       StringTensor:$ragged_keys),
  "num_sparse",
  (outs ListOf<"ragged_value_types">:$ragged_values,
        ListOf<"ragged_split_types">:$ragged_row_splits)>;
def ParseSingleExampleOp : TF_ParseExample<"ParseSingleExample",
  "The features of one `Example` message",
  (ins StringList:$sparse_keys, StringList:$dense_keys), "num_sparse">;

// A feature list has one feature for each step of a sequence.
class SequenceResults<string of, string count, string dense> {
  dag parts = !dag(outs,
    [ManyOrNone<Int64Tensor, count>, ListOf<of # "_sparse_types">,
     ManyOrNone<Int64Tensor, count>, ListOf<dense>],
    [of # "_sparse_indices", of # "_sparse_values", of # "_sparse_shapes",
     of # "_dense_values"]);
}
defvar Context = SequenceResults<"context", "Ncontext_sparse", "Tcontext_dense">.parts;
defvar FeatureLists =
  SequenceResults<"feature_list", "Nfeature_list_sparse", "feature_list_dense_types">.parts;
defvar SequenceShapes = (ins Omissible<ShapeList, "[]">:$context_dense_shapes,
                             Omissible<ShapeList, "[]">:$feature_list_dense_shapes);

def ParseSequenceExampleV2Op : TF_Op<"ParseSequenceExampleV2",
  "The context and the feature lists of one `SequenceExample` or a vector of them",
  !con((ins StringTensor:$serialized, StringTensor:$debug_name,
            StringTensor:$context_sparse_keys, StringTensor:$context_dense_keys,
            StringTensor:$context_ragged_keys, StringTensor:$feature_list_sparse_keys,
            StringTensor:$feature_list_dense_keys, StringTensor:$feature_list_ragged_keys,
            BoolTensor:$feature_list_dense_missing_assumed_empty,
            ListOf<"Tcontext_dense">:$context_dense_defaults), SequenceShapes),
  !con(Context,
       (outs ListOf<"context_ragged_value_types">:$context_ragged_values,
             ListOf<"context_ragged_split_types">:$context_ragged_row_splits),
       FeatureLists,
       (outs ManyOrNone<Int64Tensor, "Nfeature_list_dense">:$feature_list_dense_lengths,
             ListOf<"feature_list_ragged_value_types">:$feature_list_ragged_values,
             ListOf<"feature_list_ragged_split_types">:$feature_list_ragged_outer_splits,
             ListOf<"feature_list_ragged_split_types">:$feature_list_ragged_inner_splits)),
  [Stateless, AttrSizedResultSegments]>;
def ParseSingleSequenceExampleOp : TF_Op<"ParseSingleSequenceExample",
  "The context and the feature lists of one `SequenceExample`",
  !con((ins StringTensor:$serialized, StringTensor:$feature_list_dense_missing_assumed_empty,
            ManyOrNone<StringTensor, "Ncontext_sparse">:$context_sparse_keys,
            ManyOrNone<StringTensor, "Ncontext_dense">:$context_dense_keys,
            ManyOrNone<StringTensor, "Nfeature_list_sparse">:$feature_list_sparse_keys,
            ManyOrNone<StringTensor, "Nfeature_list_dense">:$feature_list_dense_keys,
            ListOf<"Tcontext_dense">:$context_dense_defaults, StringTensor:$debug_name),
       SequenceShapes),
  !con(Context, FeatureLists),
  [Stateless, AttrSizedOperandSegments, AttrSizedResultSegments]>;

def DecodeWavOp : TF_Op<"DecodeWav", "The samples of a 16-bit PCM WAV file, in [-1, 1)",
  (ins StringTensor:$contents, IntOr<-1>:$desired_channels, IntOr<-1>:$desired_samples),
  (outs FloatTensor:$audio, Int32Tensor:$sample_rate)>;
def EncodeWavOp : TF_Op<"EncodeWav", "The reverse of `DecodeWav`",
  (ins FloatTensor:$audio, Int32Tensor:$sample_rate), (outs StringTensor:$contents)>;

def DecodeImageOp : TF_Op<"DecodeImage",
  "Decodes a PNG, JPEG, BMP or GIF image; a GIF's frames have an axis of their own",
  (ins StringTensor:$contents, IntOr<0>:$channels, Flag<"true">:$expand_animations),
  (outs Of<"dtype", AnyTypeOf<[UI8, UI16, F32]>, "uint8">:$image)>;
def DecodeGifOp : TF_Op<"DecodeGif", "Decodes the frames of a GIF image",
  (ins StringTensor:$contents), (outs UInt8Tensor:$image)>;
def DecodePngOp : TF_Op<"DecodePng", "Decodes a PNG image",
  (ins StringTensor:$contents, IntOr<0>:$channels),
  (outs Of<"dtype", AnyTypeOf<[UI8, UI16]>, "uint8">:$image)>;
def DecodeJpegOp : TF_Op<"DecodeJpeg", "Decodes a JPEG image",
  (ins StringTensor:$contents, IntOr<0>:$channels, IntOr<1>:$ratio,
       Flag<"true">:$fancy_upscaling, Flag<>:$try_recover_truncated,
       DctMethod:$dct_method),
  (outs UInt8Tensor:$image)>,
  Ignores<["acceptable_fraction: float = 1"]>;
def DecodeBmpOp : TF_Op<"DecodeBmp", "Decodes an uncompressed BMP image",
  (ins StringTensor:$contents, IntOr<0>:$channels), (outs UInt8Tensor:$image)>;
def EncodePngOp : TF_Op<"EncodePng", "Encodes images as PNG",
  (ins Of<"T", AnyTypeOf<[UI8, UI16]>, "uint8">:$image, IntOr<-1>:$compression),
  (outs StringTensor:$contents)>;
def EncodeJpegOp : TF_Op<"EncodeJpeg", "Encodes an image as JPEG",
  (ins UInt8Tensor:$image, JpegFormat:$format, IntOr<95>:$quality,
       Flag<>:$progressive, Flag<>:$optimize_size,
       Flag<"true">:$chroma_downsampling, DensityUnit:$density_unit,
       IntOr<300>:$x_density, IntOr<300>:$y_density, StringOr<"">:$xmp_metadata),
  (outs StringTensor:$contents)>;

def : HostCalls<>;
