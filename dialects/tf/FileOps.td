// Files and checkpoints. lib/Execution/HostCalls/FileAccess.h limits what they may touch.

include "dialects/tf/TFBase.td"

def ReadFileOp : TF_Op<"ReadFile", "The bytes of a file",
  (ins StringTensor:$filename), (outs StringTensor:$contents),
  [MemoryEffects<[MemRead]>]>;

def WriteFileOp : TF_Op<"WriteFile", "Replaces a file, atomically",
  (ins StringTensor:$filename, StringTensor:$contents), (outs), []>;

def SaveV2Op : TF_Op<"SaveV2", "Writes tensors as a checkpoint, atomically",
  (ins StringTensor:$prefix, StringTensor:$tensor_names,
       StringTensor:$shape_and_slices, ListOf<"dtypes">:$tensors), (outs), []>;

def RestoreV2Op : TF_Op<"RestoreV2", "Reads tensors from a checkpoint",
  (ins StringTensor:$prefix, StringTensor:$tensor_names,
       StringTensor:$shape_and_slices),
  (outs ListOf<"dtypes">:$tensors), [MemoryEffects<[MemRead]>]>,
  Fact_ReadsCheckpoint;

def MergeV2CheckpointsOp : TF_Op<"MergeV2Checkpoints",
  "Moves several checkpoints into one",
  (ins StringTensor:$checkpoint_prefixes, StringTensor:$destination_prefix,
       Flag<"true">:$delete_old_dirs, Flag<>:$allow_missing_files), (outs), []>;

def ShardedFilenameOp : TF_Op<"ShardedFilename",
  "The name of one shard, as in `name-00001-of-00002`",
  (ins StringTensor:$basename, Int32Tensor:$shard, Int32Tensor:$num_shards),
  (outs StringTensor:$filename)>;

def ShardedFilespecOp : TF_Op<"ShardedFilespec",
  "A pattern that matches the name of every shard",
  (ins StringTensor:$basename, Int32Tensor:$num_shards),
  (outs StringTensor:$filename)>;

def : HostCalls<>;
