#include "lib/Execution/HostCalls/HostCalls.h"

namespace kiln::host {

#define KILN_FAMILY(Family) void add##Family##Calls(Registry &registry);
#include "lib/Execution/HostCalls/Families.inc"

namespace {

constexpr std::pair<const char *, void (*)(Registry &)> kFamilies[] = {
#define KILN_FAMILY(Family) {#Family, add##Family##Calls},
#include "lib/Execution/HostCalls/Families.inc"
};

} // namespace

const Registry &allCalls() {
  static const Registry registry = [] {
    Registry all;
    for (auto [name, add] : kFamilies)
      add(all);
    return all;
  }();
  return registry;
}

std::string familyOf(std::string_view callee) {
  for (auto [name, add] : kFamilies) {
    Registry family;
    add(family);
    if (family.contains(callee))
      return name;
  }
  throw Error(Code::Unimplemented,
              "there is no host call '" + std::string(callee) + "'");
}

} // namespace kiln::host
