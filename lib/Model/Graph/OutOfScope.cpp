#include "lib/Model/Graph/OutOfScope.h"

namespace kiln::model {

const char *whyOutOfScope(llvm::StringRef op) {
  if (op.contains("PyFunc"))
    return "Python callbacks are out of scope: compute their results in the "
           "caller, and feed them";
  if (op.contains("Dataset") || op.contains("Iterator"))
    return "tf.data is out of scope: feed the tensors that the iterator would "
           "give";
  if (op.contains("TPU") || op.starts_with("Infeed") ||
      op.starts_with("Outfeed") || op == "CrossReplicaSum")
    return "TPU ops are out of scope: export the model for the CPU";
  return nullptr;
}

} // namespace kiln::model
