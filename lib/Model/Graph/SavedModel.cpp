#include "lib/Model/Graph/SavedModel.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/Names.h"
#include "lib/Model/Graph/Node.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace kiln::model {
namespace {

constexpr const char *kDefaultTag = "serve";
constexpr const char *kDefaultSignature = "serving_default";
constexpr const char *kInitOpKey = "__saved_model_init_op";

/// A set of tags in the one spelling that it has, such as "gpu,serve".
template <typename Range> std::string spellTags(const Range &tags) {
  return llvm::join(std::set<std::string>(tags.begin(), tags.end()), ",");
}

void addTensor(SignatureSide &side, const std::string &key,
               const proto::TensorInfo &info) {
  auto add = [&](TensorSpec spec, const std::string &tensor) {
    side.tensors[spec.name] = tensor;
    side.specs.push_back(std::move(spec));
  };
  std::optional<DType> dtype = formats::findDType(withoutRef(info.dtype()));
  if (info.has_composite_tensor()) {
    for (auto [i, part] : llvm::enumerate(info.composite_tensor().components()))
      addTensor(side, key + "/" + std::to_string(i), part);
  } else if (info.has_coo_sparse()) {
    const proto::TensorInfo::CooSparse &parts = info.coo_sparse();
    add({key + "/indices", DType::Int64, Shape{-1, -1}},
        parts.indices_tensor_name());
    add({key + "/values", dtype, Shape{-1}}, parts.values_tensor_name());
    add({key + "/dense_shape", DType::Int64, Shape{-1}},
        parts.dense_shape_tensor_name());
  } else {
    add({key, dtype,
         info.has_tensor_shape() ? formats::toShape(info.tensor_shape())
                                 : std::nullopt},
        info.name());
  }
}

SignatureSide
readSide(const google::protobuf::Map<std::string, proto::TensorInfo> &infos) {
  SignatureSide side;
  for (const auto &[key, info] : infos)
    addTensor(side, key, info);
  std::ranges::sort(side.specs, {}, &TensorSpec::name);
  return side;
}

} // namespace

// Leaves out the entries that only name an op, such as the init op.
std::vector<std::string> signatureKeys(const proto::MetaGraphDef &graph) {
  std::vector<std::string> keys;
  for (const auto &entry : graph.signature_def())
    if (!entry.first.starts_with("__saved_model_"))
      keys.push_back(entry.first);
  llvm::sort(keys);
  return keys;
}

proto::MetaGraphDef &chooseGraph(proto::SavedModel &model,
                                 const std::vector<std::string> &tags) {
  if (tags.empty() && model.meta_graphs_size() == 1)
    return *model.mutable_meta_graphs(0);
  std::string wanted = tags.empty() ? kDefaultTag : spellTags(tags);
  std::vector<std::string> offered;
  for (proto::MetaGraphDef &graph : *model.mutable_meta_graphs())
    if (offered.emplace_back(spellTags(graph.meta_info_def().tags())) == wanted)
      return graph;
  throw Error(Code::NotFound, "no graph has the tags '" + wanted + "'" +
                                  offerChoices(wanted, offered));
}

const proto::SignatureDef *chooseSignature(const proto::MetaGraphDef &graph,
                                           const std::string &key) {
  std::vector<std::string> keys = signatureKeys(graph);
  std::string wanted = key;
  if (key.empty()) {
    if (keys.empty())
      return nullptr;
    wanted = keys.size() == 1 ? keys.front() : kDefaultSignature;
  }
  if (!llvm::is_contained(keys, wanted))
    throw Error(Code::NotFound, "no signature named '" + wanted + "'" +
                                    offerChoices(wanted, keys));
  return &graph.signature_def().at(wanted);
}

Signature readSignature(const proto::SignatureDef &signature) {
  Signature sides{readSide(signature.inputs()), readSide(signature.outputs())};
  std::erase_if(sides.inputs.specs, [&](const TensorSpec &input) {
    return signature.defaults().contains(input.name);
  });
  return sides;
}

ReplacedNodes applyDefaults(const proto::SignatureDef &signature,
                            proto::GraphDef &graph) {
  ReplacedNodes replaced;
  for (const auto &[key, tensor] : readSide(signature.inputs()).tensors) {
    auto value = signature.defaults().find(key);
    if (value == signature.defaults().end())
      continue;
    std::string name = tensor.substr(0, tensor.find(':'));
    auto found =
        std::ranges::find(*graph.mutable_node(), name, &proto::NodeDef::name);
    if (found == graph.mutable_node()->end() ||
        (found->op() != "Placeholder" &&
         found->op() != "PlaceholderWithDefault"))
      throw Error(Code::Unimplemented,
                  "the signature's input '" + key +
                      "' has a default but is not a placeholder");
    proto::NodeDef &placeholder = *found;
    replaced.emplace_back(found - graph.mutable_node()->begin(), placeholder);
    proto::NodeDef &constant = *graph.add_node() =
        formats::constantNode(name + "/signature_default", value->second);
    placeholder.set_op("PlaceholderWithDefault");
    placeholder.clear_input();
    placeholder.add_input(constant.name());
    if (!placeholder.attr().contains("shape"))
      (*placeholder.mutable_attr())["shape"].mutable_shape()->set_unknown_rank(
          true);
  }
  return replaced;
}

void undoDefaults(const ReplacedNodes &replaced, proto::GraphDef &graph) {
  for (const auto &[number, placeholder] : llvm::reverse(replaced)) {
    *graph.mutable_node(number) = placeholder;
    graph.mutable_node()->RemoveLast();
  }
}

std::map<std::string, std::string>
findAssets(const proto::MetaGraphDef &graph) {
  std::map<std::string, std::string> assets;
  for (const proto::AssetFileDef &asset : graph.asset_file_def())
    assets[asset.tensor_info().name()] = asset.filename();
  auto older = graph.collection_def().find("saved_model_assets");
  if (!assets.empty() || older == graph.collection_def().end())
    return assets;
  for (const google::protobuf::Any &any : older->second.any_list().value()) {
    proto::AssetFileDef asset;
    if (!formats::parseBinaryProto(any.value(), asset))
      throw Error(Code::DataLoss,
                  "its list of assets is damaged; export it again");
    assets[asset.tensor_info().name()] = asset.filename();
  }
  return assets;
}

std::vector<std::string> namesIn(const proto::MetaGraphDef &graph,
                                 const std::string &collection) {
  auto found = graph.collection_def().find(collection);
  if (found == graph.collection_def().end())
    return {};
  const auto &names = found->second.node_list().value();
  return {names.begin(), names.end()};
}

std::optional<std::string> findInitOp(const proto::MetaGraphDef &graph) {
  if (auto entry = graph.signature_def().find(kInitOpKey);
      entry != graph.signature_def().end())
    if (auto op = entry->second.outputs().find(kInitOpKey);
        op != entry->second.outputs().end())
      return op->second.name();
  for (const char *key : {"saved_model_main_op", "legacy_init_op"})
    if (std::vector<std::string> names = namesIn(graph, key); !names.empty())
      return names.front();
  return std::nullopt;
}

} // namespace kiln::model
