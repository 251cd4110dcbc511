#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
} // namespace google::protobuf

namespace kiln::formats {

/// The most bytes that protobuf can parse.
constexpr size_t kMaxProtoSize = 0x7fffffff;

/// Parses the wire format and returns whether that worked. Logs nothing.
[[nodiscard]] bool parseBinaryProto(std::string_view bytes,
                                    google::protobuf::Message &message);

/// Parses the text format, skipping unknown fields. Logs nothing: gives the
/// first problem as "line L, column C: what", or nullopt on success. If a field
/// is skipped, `skipped` is set to say which was the first.
[[nodiscard]] std::optional<std::string>
parseTextProto(std::string_view text, google::protobuf::Message &message,
               std::string *skipped = nullptr);

} // namespace kiln::formats
