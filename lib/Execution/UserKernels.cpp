#include "lib/Execution/UserKernels.h"

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Model/Formats/FileError.h"

namespace kiln::execution {
namespace {

using Kernel = model::UserOp::Kernel;

void addInAnyRank(const Tensor &result, std::vector<Tensor> &results) {
  if (result.rank() > model::kMaxAnyRank)
    host::failWith(Code::Unimplemented, "a result has rank ", result.rank(),
                   "; above ", model::kMaxAnyRank,
                   ", the op's shape function must tell the rank");
  for (size_t rank = 0; rank <= model::kMaxAnyRank; ++rank)
    results.push_back(rank == result.rank()
                          ? result
                          : Tensor(result.dtype(), Shape(rank, 0)));
  results.push_back(host::scalarOf<int64_t>(result.rank()));
}

} // namespace

runtime::HostCallSite bindUserKernel(const runtime::HostSite &site,
                                     runtime::ResourceManager &resources) {
  host::Attributes settings;
  for (const auto &[name, value] : site.attributes)
    settings.set(name, value);
  proto::NodeDef node =
      model::parseUserNode(settings.text("user_op"), settings.text("node"));
  const model::UserOp &op = *model::findUserOp(node.op());
  // All the eager ops of one kind are one node.
  node.set_name(tf::isUnnamed(settings.text("name")) ? tf::unnamed(node.op())
                                                     : settings.text("name"));
  auto make = [&] {
    try {
      return std::make_shared<Kernel>(
          model::callUser([&] { return op.makeKernel(node); }));
    } catch (const Error &error) {
      throw formats::locate(site.node, error);
    }
  };
  std::shared_ptr<Kernel> kernel =
      op.isPure ? make()
                : resources.lookupOrCreate<Kernel>(
                      node.op() + " " + node.name() + settings.text("path") +
                          " " + settings.text("node"),
                      make);

  return {[kernel, count = model::dataTypesOf(node, op.outputs).size(),
           anyRank = llvm::to_vector(settings.list<int64_t>("any_rank"))](
              std::span<const Tensor> inputs, const runtime::RunContext &) {
            std::vector<Tensor> given =
                model::callUser([&] { return (*kernel)(inputs); });
            if (given.size() != count)
              host::failWith(Code::Internal, "its kernel gives ", given.size(),
                             " tensors for ", count, " outputs");
            std::vector<Tensor> results;
            for (auto [i, result] : llvm::enumerate(given))
              if (llvm::is_contained(anyRank, i))
                addInAnyRank(result, results);
              else
                results.push_back(std::move(result));
            return results;
          },
          site.node};
}

} // namespace kiln::execution
