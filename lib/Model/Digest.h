#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace kiln::model {

/// A cryptographic hash of a sequence of values, so that no model can be made
/// to find another's code in the cache.
class Digest {
public:
  template <typename... Values> Digest &add(const Values &...values) {
    (addOne(values), ...);
    return *this;
  }

  /// 32 hexadecimal digits.
  std::string finish() {
    constexpr size_t kBytes = 16;
    flush();
    return llvm::toHex(hash.final<kBytes>(), /*LowerCase=*/true);
  }

private:
  template <typename T> void addOne(const T &value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      pending.append(reinterpret_cast<const char *>(&value), sizeof(T));
    } else if constexpr (std::convertible_to<T, llvm::StringRef>) {
      llvm::StringRef text = value;
      addOne(text.size());
      pending += text;
    } else if constexpr (requires { value.has_value(); }) {
      addOne(value.has_value());
      if (value)
        addOne(*value);
    } else {
      addOne(std::size(value));
      for (const auto &item : value)
        addOne(item);
    }
    // BLAKE3 is several times faster on long pieces.
    if (constexpr size_t kPieceBytes = 1 << 16; pending.size() >= kPieceBytes)
      flush();
  }

  void flush() {
    hash.update(pending);
    pending.clear();
  }

  llvm::BLAKE3 hash;
  std::string pending;
};

} // namespace kiln::model
