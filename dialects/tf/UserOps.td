// The ops that users register. Their declarations come only at run time, so two
// ops stand for them all.

include "dialects/tf/TFBase.td"

class TF_UserOp<string name, string brief, list<Trait> traits>
    : TF_InternalOp<name, brief, traits> {
  let description = [{
    `user_op` names the op. `node` is a NodeDef with all its attributes and nothing else,
    in protobuf's text format.
  }];
  let arguments = (ins Variadic<AnyTensor>:$inputs, StrAttr:$user_op, StrAttr:$node);
  let results = (outs Variadic<AnyTensor>:$outputs);
}

def UserOp : TF_UserOp<"User", "An op that a user has registered", [Stateless]>;
def StatefulUserOp : TF_UserOp<"StatefulUser", "`User`, for an op with effects", []>;
