#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace kiln::formats {

/// The last bytes of a LevelDB table.
constexpr std::string_view kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

/// Each key of a checkpoint's index, with its serialised entry.
using BundleIndex = std::map<std::string, std::string, std::less<>>;

/// The empty key holds the header, and keys of slices start with a zero byte.
inline bool isTensorKey(std::string_view key) { return !key.empty() && key[0]; }

/// Reads a whole `.index` file, which is a LevelDB table, and verifies its
/// checksums.
BundleIndex readBundleIndex(const std::string &path);

/// Writes the file atomically.
void writeBundleIndex(const std::string &path, const BundleIndex &index);

/// "PREFIX.data-00001-of-00002".
std::string shardPath(const std::string &prefix, int number, int count);

/// The checksum of a string tensor covers its lengths as fixed-width integers,
/// not as the varints that are stored.
uint32_t crcOfLengths(std::span<const uint64_t> lengths);

} // namespace kiln::formats
