// tensorflow-text's "fast" ops keep their tables in a FlatBuffer, one field
// of which is a double-array trie in the layout of darts-clone.

#pragma once

#include "lib/Execution/HostCalls/Arguments.h"

#include <flatbuffers/flatbuffers.h>

namespace kiln::host {

/// Nothing is read before it is known to lie inside the tensor.
class StoredTrie {
public:
  static constexpr uint32_t kRoot = 0;

  StoredTrie(const Tensor &model, int trieField)
      : bytes(model.values<uint8_t>()),
        verifier(bytes.data(), std::min<size_t>(bytes.size(), INT32_MAX - 1)) {
    expect(verifier.VerifyOffset(0));
    table = flatbuffers::GetRoot<flatbuffers::Table>(bytes.data());
    expect(table->VerifyTableStart(verifier));
    units = list<uint32_t>(trieField);
    expect(units);
  }

  /// The field with that number. Zero, empty or null if it is absent.
  template <typename T> T number(int field) const {
    const uint8_t *address = table->GetAddressOf(slot(field));
    expect(!address || verifier.Verify(address - bytes.data(), sizeof(T)));
    T value{};
    if (address)
      std::memcpy(&value, address, sizeof value);
    return value;
  }
  template <typename T> const flatbuffers::Vector<T> *list(int field) const {
    expect(table->VerifyOffset(verifier, slot(field)));
    const auto *vector =
        table->GetPointer<const flatbuffers::Vector<T> *>(slot(field));
    expect(verifier.VerifyVector(vector));
    return vector;
  }
  std::string_view text(int field) const {
    const auto *letters = list<char>(field);
    return letters ? std::string_view(letters->data(), letters->size()) : "";
  }
  std::string_view text(int field, int64_t index) const {
    const auto *texts = list<flatbuffers::Offset<flatbuffers::String>>(field);
    expect(texts && index < texts->size() &&
           verifier.VerifyString(texts->Get(index)));
    return {texts->Get(index)->data(), texts->Get(index)->size()};
  }

  /// The node that `key` leads to from `node`, if any.
  std::optional<uint32_t> follow(uint32_t node, std::string_view key) const {
    constexpr uint32_t kLabel = 0x800000ff;
    for (uint8_t byte : key)
      if (node = children(node) ^ byte; (unit(node) & kLabel) != byte || !byte)
        return std::nullopt;
    return node;
  }
  /// The value of the key that ends at `node`, if any does.
  std::optional<uint32_t> valueAt(uint32_t node) const {
    constexpr uint32_t kEndsKey = 1 << 8;
    return unit(node) & kEndsKey
               ? std::optional(unit(children(node)) & INT32_MAX)
               : std::nullopt;
  }

  static void expect(bool holds) {
    if (!holds)
      fail("the stored model is damaged");
  }

private:
  static flatbuffers::voffset_t slot(int field) {
    return flatbuffers::FieldIndexToOffset(field);
  }
  uint32_t unit(uint32_t node) const {
    expect(node < units->size());
    return units->Get(node);
  }
  uint32_t children(uint32_t node) const {
    constexpr uint32_t kIsFar = 1 << 9;
    return node ^ (unit(node) >> 10 << (unit(node) & kIsFar ? 8 : 0));
  }

  std::span<const uint8_t> bytes;
  flatbuffers::Verifier verifier;
  const flatbuffers::Table *table;
  const flatbuffers::Vector<uint32_t> *units;
};

} // namespace kiln::host
