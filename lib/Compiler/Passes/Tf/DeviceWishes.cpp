#include "lib/Compiler/Passes/Tf/DeviceWishes.h"

#include "dialects/tf/Devices.h"
#include "dialects/tf/TF.h"

using namespace mlir;

namespace kiln::transforms {

DeviceWishes::DeviceWishes(func::FuncOp function, Operation *caller,
                           const DeviceWishes *outer, int64_t number)
    : number(number) {
  if (caller)
    device = caller->hasAttr(tf::kDeviceAttr) ? caller->getAttr(tf::kDeviceAttr)
                                              : outer->device;
  function.walk(
      [&](Operation *op) { leaders.insert_range(tf::colocationOf(op)); });
}

void DeviceWishes::applyTo(Operation *copy) const {
  if (device && !copy->hasAttr(tf::kDeviceAttr))
    copy->setAttr(tf::kDeviceAttr, device);
  if (leaders.empty())
    return;
  SmallVector<StringRef> groups = tf::colocationOf(copy);
  if (leaders.contains(tf::nodeName(copy)))
    groups.push_back(tf::nodeName(copy));
  Builder builder(copy);
  if (!groups.empty())
    copy->setAttr(
        tf::kColocationAttr,
        builder.getArrayAttr(
            llvm::map_to_vector(groups, [&](StringRef name) -> Attribute {
              return builder.getStringAttr(name + "#" + Twine(number));
            })));
}

} // namespace kiln::transforms
