#pragma once

#include "llvm/ADT/SmallString.h"

namespace kiln::execution {

/// Bytes that identify something.
class Key {
public:
  template <typename T>
    requires std::is_scalar_v<T>
  void add(T value) {
    const char *first = reinterpret_cast<const char *>(&value);
    bytes.append(first, first + sizeof(T));
  }
  void addText(llvm::StringRef text) {
    add(text.size());
    bytes.append(text);
  }

  llvm::StringRef text() const { return bytes; }

private:
  llvm::SmallString<128> bytes;
};

} // namespace kiln::execution
