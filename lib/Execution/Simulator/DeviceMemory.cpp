#include "lib/Execution/Simulator/DeviceMemory.h"

#include "kiln/Error.h"
#include "runtime/Memory.h"

#include <cstring>

namespace kiln::sim {

Address DeviceMemory::allocate(size_t bytes) {
  constexpr size_t kMaxAllocations = 1 << 20, kLargest = size_t{8} << 30;
  if (bytes > kLargest ||
      (unused.empty() && allocations.size() == kMaxAllocations))
    return 0;
  std::shared_ptr<char> data;
  try {
    data = std::static_pointer_cast<char>(runtime::allocate(bytes));
  } catch (const Error &) {
    return 0;
  }
  std::memset(data.get(), 0xff, bytes);
  if (unused.empty()) {
    unused.push_back(allocations.size());
    allocations.emplace_back();
  }
  size_t number = unused.back();
  unused.pop_back();
  allocations[number] = {std::move(data), bytes};
  return kTag | Address{number} << kOffsetBits;
}

bool DeviceMemory::free(Address address) {
  if (address & kMaxBytes || !find(address, 1))
    return false;
  size_t number = (address ^ kTag) >> kOffsetBits;
  allocations[number] = {};
  unused.push_back(number);
  return true;
}

} // namespace kiln::sim
