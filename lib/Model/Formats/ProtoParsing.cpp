#include "lib/Model/Formats/ProtoParsing.h"

#include <algorithm>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>

namespace kiln::formats {
namespace pb = google::protobuf;
namespace {

struct FirstProblem : pb::io::ErrorCollector {
  void AddError(int line, int column, const std::string &message) override {
    if (text)
      return;
    // A message may quote a token, and a token may be megabytes of weights.
    constexpr size_t kMaxLength = 200;
    text = "line " + std::to_string(line + 1) + ", column " +
           std::to_string(column + 1) + ": " + message.substr(0, kMaxLength);
    if (text->ends_with('.'))
      text->pop_back();
  }

  void AddWarning(int line, int, const std::string &message) override {
    // The message ends: has no field named "NAME".
    size_t end = message.rfind('"');
    if (skipped.empty() && end != message.npos && end > 0) {
      size_t start = message.rfind('"', end - 1) + 1;
      skipped = "field '" + message.substr(start, end - start) + "' on line " +
                std::to_string(line + 1);
    }
  }

  std::optional<std::string> text;
  std::string skipped;
};

/// Text spells out the payload of an `Any` under its TensorFlow type name. The
/// payload of a type that has no counterpart here is skipped.
struct PayloadFinder : pb::TextFormat::Finder {
  const pb::Descriptor *FindAnyType(const pb::Message &any,
                                    const std::string &prefix,
                                    const std::string &name) const override {
    const pb::Descriptor *type =
        pb::DescriptorPool::generated_pool()->FindMessageTypeByName(
            "kiln.proto." + name.substr(name.find('.') + 1));
    return type ? type : pb::Empty::descriptor();
  }
};

} // namespace

bool parseBinaryProto(std::string_view bytes, pb::Message &message) {
  pb::LogSilencer silencer;
  return bytes.size() <= kMaxProtoSize &&
         message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

std::optional<std::string> parseTextProto(std::string_view text,
                                          pb::Message &message,
                                          std::string *skipped) {
  if (text.size() > kMaxProtoSize)
    return "it is larger than 2 GB";
  // Protobuf ends comments and counts lines only at line feeds.
  std::string withLineFeeds;
  if (text.find('\n') == text.npos && text.find('\r') != text.npos) {
    withLineFeeds = text;
    std::ranges::replace(withLineFeeds, '\r', '\n');
    text = withLineFeeds;
  }
  pb::LogSilencer silencer;
  FirstProblem problem;
  PayloadFinder finder;
  pb::TextFormat::Parser parser;
  parser.SetFinder(&finder);
  parser.RecordErrorsTo(&problem);
  parser.AllowUnknownField(true);
  // The binary parser has this limit by default; the text parser has none.
  parser.SetRecursionLimit(100);
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  if (!parser.Parse(&stream, &message))
    return problem.text.value_or("it is malformed");
  if (skipped)
    *skipped = problem.skipped;
  return std::nullopt;
}

} // namespace kiln::formats
