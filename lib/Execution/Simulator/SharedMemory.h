#pragma once

#include "runtime/Gpu/Cuda.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace kiln::sim {

/// A block's shared memory, and who has used each byte. An epoch is the time
/// between two barriers, in which a thread that writes must be the only one.
class SharedMemory {
public:
  void beginBlock(int64_t bytes) {
    size = bytes;
    firstEpoch = ++epoch;
  }
  void passBarrier() { ++epoch; }

  /// Each of these returns what is wrong with the access, or null.
  const char *read(int32_t thread, int64_t offset, int64_t bytes) {
    if (!contains(offset, bytes))
      return kOutside;
    for (int64_t i = 0; i < bytes; i += kWord) {
      History &history = histories[offset + i];
      if (history.written == epoch && history.writer != thread)
        return kRace;
      if (history.written < firstEpoch)
        return history.written == kInFlight ? kUnarrived : kUnwritten;
      history.reader =
          history.read == epoch && history.reader != thread ? kSeveral : thread;
      history.read = epoch;
    }
    return nullptr;
  }
  /// After an asynchronous write, the bytes may not be touched until `land`.
  const char *write(int32_t thread, int64_t offset, int64_t bytes,
                    bool isAsynchronous) {
    if (!contains(offset, bytes))
      return kOutside;
    for (int64_t i = 0; i < bytes; ++i) {
      History &history = histories[offset + i];
      if (history.written == kInFlight)
        return kUnarrived;
      if ((history.written == epoch && history.writer != thread) ||
          (history.read == epoch && history.reader != thread))
        return kRace;
    }
    mark(thread, offset, bytes, isAsynchronous ? kInFlight : epoch);
    return nullptr;
  }
  void land(int32_t thread, int64_t offset, int64_t bytes) {
    mark(thread, offset, bytes, epoch);
  }

  char *at(int64_t offset) { return &data[offset]; }

private:
  static constexpr int32_t kSeveral = -1;
  static constexpr int64_t kInFlight = -1, kWord = 4;
  static constexpr const char
      *kOutside = "uses an address that is not in shared memory",
      *kRace = "races with another thread in shared memory: a barrier is "
               "missing",
      *kUnwritten = "reads shared memory that nothing has written: a barrier "
                    "may be missing",
      *kUnarrived = "uses shared memory that a copy is still writing: a wait "
                    "is missing";

  struct History {
    int64_t written = 0, read = 0;
    int32_t writer = 0, reader = 0;
  };

  bool contains(int64_t offset, int64_t bytes) const {
    return offset >= 0 && offset + bytes <= size;
  }
  void mark(int32_t thread, int64_t offset, int64_t bytes, int64_t when) {
    std::for_each_n(&histories[offset], bytes, [&](History &history) {
      history.written = when;
      history.writer = thread;
    });
  }

  int64_t size = 0, epoch = 0, firstEpoch = 0;
  alignas(64) std::array<char, runtime::cuda::kMaxSharedBytes> data{};
  std::array<History, runtime::cuda::kMaxSharedBytes> histories;
};

} // namespace kiln::sim
