#include "lib/Execution/UserKernels.h"

#include "lib/Execution/HostCalls/AnyRank.h"
#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Model/Formats/FileError.h"

namespace kiln::execution {

using Kernel = model::UserOp::Kernel;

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
           anyRank = host::AnyRank(settings)](std::span<const Tensor> inputs,
                                              const runtime::RunContext &) {
            std::vector<Tensor> given =
                model::callUser([&] { return (*kernel)(inputs); });
            if (given.size() != count)
              host::failWith(Code::Internal, "its kernel gives ", given.size(),
                             " tensors for ", count, " outputs");
            return anyRank.spread(std::move(given));
          },
          site.node};
}

} // namespace kiln::execution
