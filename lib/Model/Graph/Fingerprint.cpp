#include "lib/Model/Graph/Fingerprint.h"

#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/UserOp.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace kiln::model {
namespace {

class Hasher {
public:
  Hasher(Digest digest, const std::shared_ptr<const void> &owner)
      : digest(std::move(digest)), owner(owner) {}

  void add(const Body &body) {
    if (const proto::FunctionDef *function = body.graph.function())
      add(function->signature());
    digest.add(body.schedule.steps.size());
    for (const Schedule::Step &step : body.schedule.steps) {
      const proto::NodeDef &node = body.graph.node(step.node);
      atNode(node, [&] { add(node); });
    }
    digest.add(body.results.size());
    for (Port port : body.results)
      digest.add(port.isArgument() ? "" : body.graph.node(port.node).name(),
                 port.index);
  }

  Fingerprint finish() {
    return {digest.finish(), std::move(weights), hasUserOps};
  }

private:
  void add(const proto::NodeDef &node) {
    digest.add(node.name(), node.op(), node.device(), node.input());
    hasUserOps |= findUserOp(node.op()) != nullptr;
    // A map of protobuf's has another order in each process.
    llvm::SmallVector<std::pair<llvm::StringRef, const proto::AttrValue *>>
        attrs;
    for (const auto &[name, value] : node.attr())
      attrs.emplace_back(name, &value);
    llvm::sort(attrs);
    digest.add(attrs.size());
    for (auto [name, value] : attrs) {
      bool isWeight =
          node.op() == "Const" && name == "value" && addWeight(value->tensor());
      digest.add(name, isWeight);
      if (!isWeight)
        add(*value);
    }
  }

  bool addWeight(const proto::TensorProto &message) {
    if (message.tensor_content().size() <= kMaxReadElements ||
        message.dtype() == proto::DT_BOOL)
      return false;
    Tensor tensor = formats::toTensor(message, owner);
    // The compiler finds a weight by its address, so that must be the graph's.
    if (tensor.size() <= kMaxReadElements ||
        tensor.data() != message.tensor_content().data())
      return false;
    digest.add(message.dtype(), tensor.shape());
    weights.push_back(std::move(tensor));
    return true;
  }

  void add(const google::protobuf::MessageLite &message) {
    bytes.resize(message.ByteSizeLong());
    google::protobuf::io::ArrayOutputStream array(bytes.data(), bytes.size());
    google::protobuf::io::CodedOutputStream stream(&array);
    stream.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&stream);
    stream.Trim();
    digest.add(bytes);
  }

  Digest digest;
  const std::shared_ptr<const void> &owner;
  std::vector<Tensor> weights;
  bool hasUserOps = false;
  std::string bytes;
};

} // namespace

Fingerprint fingerprintOf(const PrunedGraph &graph, Digest digest,
                          const std::shared_ptr<const void> &owner) {
  Hasher hasher(std::move(digest), owner);
  hasher.add(graph.main());
  for (const Body &body : graph.functions())
    body.within([&] { hasher.add(body); });
  return hasher.finish();
}

} // namespace kiln::model
