#pragma once

#include "runtime/Gpu/Cuda.h"

#include <memory>
#include <vector>

namespace kiln::sim {

using runtime::cuda::Address;

/// Memory whose addresses no CPU can use, so that host code that touches one
/// crashes. Each holds the number of its allocation. Not thread-safe.
class DeviceMemory {
public:
  /// Zero if there is no room. The bytes are ones, which are NaN as floats.
  Address allocate(size_t bytes);
  /// False unless `address` is the start of an allocation.
  bool free(Address address);

  /// The host's pointer to `bytes` bytes, or null unless one allocation has
  /// them.
  char *find(Address address, size_t bytes) const {
    Address number = (address ^ kTag) >> kOffsetBits,
            offset = address & kMaxBytes;
    if (number >= allocations.size() || bytes > allocations[number].bytes ||
        offset > allocations[number].bytes - bytes)
      return nullptr;
    return allocations[number].data.get() + offset;
  }

private:
  /// Not canonical on x86-64, nor mapped on AArch64.
  static constexpr Address kTag = Address{0x5} << 60 | Address{1} << 55;
  static constexpr int kOffsetBits = 35;
  static constexpr Address kMaxBytes = (Address{1} << kOffsetBits) - 1;

  struct Allocation {
    std::shared_ptr<char> data;
    size_t bytes = 0;
  };

  std::vector<Allocation> allocations;
  std::vector<size_t> unused;
};

} // namespace kiln::sim
