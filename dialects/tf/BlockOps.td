// Ops that move blocks of pixels between space, the batch and the channels.

include "dialects/tf/TFBase.td"

def SpaceToBatchNDOp : TF_Op<"SpaceToBatchND",
  "Pads, and moves each position within a block to a batch of its own",
  (ins AnyT:$input, IndexOf<"Tblock_shape">:$block_shape,
       IndexOf<"Tpaddings">:$paddings),
  (outs AnyT:$output)>;

def BatchToSpaceNDOp : TF_Op<"BatchToSpaceND", "Undoes `SpaceToBatchND`",
  (ins AnyT:$input, IndexOf<"Tblock_shape">:$block_shape,
       IndexOf<"Tcrops">:$crops),
  (outs AnyT:$output)>;

def SpaceToBatchOp : TF_Op<"SpaceToBatch", "`SpaceToBatchND` for square blocks",
  (ins AnyT:$input, IndexOf<"Tpaddings">:$paddings, I64Attr:$block_size),
  (outs AnyT:$output)>;

def BatchToSpaceOp : TF_Op<"BatchToSpace", "`BatchToSpaceND` for square blocks",
  (ins AnyT:$input, Tidx:$crops, I64Attr:$block_size), (outs AnyT:$output)>;

class TF_DepthBlocks<string name, string brief> : TF_Op<name, brief,
  (ins AnyT:$input, I64Attr:$block_size,
       OneOfOr<["NHWC", "NCHW", "NCHW_VECT_C"], "NHWC">:$data_format),
  (outs AnyT:$output)> {
  let limits = "No `NCHW_VECT_C`";
}

def SpaceToDepthOp : TF_DepthBlocks<"SpaceToDepth",
  "Moves each square block into the channels">;
def DepthToSpaceOp : TF_DepthBlocks<"DepthToSpace", "Undoes `SpaceToDepth`">;
