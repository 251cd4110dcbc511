#include "lib/Execution/HostCalls/Text/Tokens.h"
#include "runtime/ResourceManager.h"

#include <sentencepiece_processor.h>

#include <mutex>

namespace kiln::host {
namespace {

using sentencepiece::ImmutableSentencePieceText;

void check(const sentencepiece::util::Status &status) {
  if (!status.ok())
    fail("SentencePiece: ", status.message());
}

/// The options of a processor are its state, so one call has it at a time.
struct Model {
  std::mutex mutex;
  sentencepiece::SentencePieceProcessor processor;
};

Tensors load(const Call &call) {
  const std::string &name = call.attributes.text("name");
  call.environment.resources.lookupOrCreate<Model>(name, [&] {
    auto model = std::make_shared<Model>();
    check(model->processor.LoadFromSerializedProto(
        call.attributes.text("model")));
    return model;
  });
  return {scalarOf(name)};
}

using Processor = sentencepiece::SentencePieceProcessor;

/// The last three inputs, as a processor's options.
std::string framingOf(const Call &call) {
  std::string options;
  for (size_t input = call.inputs.size() - 3;
       const char *name : {"bos", "eos", "reverse"})
    if (call.scalar<bool>(input++))
      options += (options.empty() ? "" : ":") + std::string(name);
  return options;
}

/// An input that is a scalar, or has an element for each text.
template <typename T>
T settingOf(const Call &call, size_t input, int64_t text) {
  const Tensor &given = call.input(input);
  return given.rank() == 1 && given.size() == call.input(1).size()
             ? given.values<T>()[text]
             : call.scalar<T>(input);
}

Tensors tokenize(const Call &call, Processor &processor) {
  check(processor.SetEncodeExtraOptions(framingOf(call)));
  Tokens tokens;
  auto addRow = [&](const ImmutableSentencePieceText &row) {
    for (const auto &piece : row.pieces())
      tokens.add(piece.piece(), piece.begin(), piece.end(), piece.id());
    tokens.endRow();
  };
  for (int64_t i = 0; i < call.input(1).size(); ++i) {
    const std::string &text = call.input(1).values<std::string>()[i];
    auto count = settingOf<int32_t>(call, 2, i);
    if (call.attributes.flag("return_nbest")) {
      if (count < 1)
        fail("return_nbest needs a positive nbest_size");
      sentencepiece::ImmutableNBestSentencePieceText rows;
      check(processor.NBestEncode(text, count, rows.mutable_proto()));
      std::ranges::for_each(rows.nbests(), addRow);
      continue;
    }
    ImmutableSentencePieceText row;
    check(count == 0 || count == 1
              ? processor.Encode(text, row.mutable_proto())
              : processor.SampleEncode(text, count,
                                       settingOf<float>(call, 3, i),
                                       row.mutable_proto()));
    addRow(row);
  }
  Tensors results{call.resultTypes[0] == DType::String
                      ? vectorOf(tokens.texts)
                      : integerVector(DType::Int32, tokens.ids),
                  integerVector(call.resultTypes[1], tokens.splits),
                  vectorOf(tokens.starts), vectorOf(tokens.ends)};
  results.resize(call.resultTypes.size());
  return results;
}

void requireIds(const Tensor &ids, const Processor &processor) {
  for (int32_t id : ids.values<int32_t>())
    if (id < 0 || id >= processor.GetPieceSize())
      fail("id ", id, " is outside [0, ", processor.GetPieceSize(), ")");
}

Tensors detokenize(const Call &call, Processor &processor) {
  check(processor.SetDecodeExtraOptions(framingOf(call)));
  const Tensor &pieces = call.input(1);
  std::vector<int64_t> splits = rowSplitsOf(call.input(2), pieces.size());
  std::vector<std::string> texts(splits.size() - 1);
  auto decode = [&](auto all) {
    for (size_t row = 0; row < texts.size(); ++row)
      check(processor.Decode(
          std::vector(all.begin() + splits[row], all.begin() + splits[row + 1]),
          &texts[row]));
    return Tensors{vectorOf(texts)};
  };
  if (pieces.dtype() == DType::String)
    return decode(pieces.values<std::string>());
  requireIds(pieces, processor);
  return decode(pieces.values<int32_t>());
}

Tensors toPieces(const Call &call, Processor &processor) {
  requireIds(call.input(1), processor);
  std::vector<std::string> pieces;
  for (int32_t id : call.input(1).values<int32_t>())
    pieces.push_back(processor.IdToPiece(id));
  return {vectorOf(pieces)};
}

Tensors toIds(const Call &call, Processor &processor) {
  Tensor ids = mapStrings(call.input(1), [&](const std::string &piece) {
    return processor.PieceToId(piece);
  })[0];
  return {withShape(ids, {ids.size()})};
}

} // namespace

void addSentencepieceCalls(Registry &registry) {
  registry["SentencepieceOp"] = load;
  auto add = [&](const std::string &name,
                 Tensors (*use)(const Call &, Processor &)) {
    registry["Sentencepiece" + name + "Op"] = [use](const Call &call) {
      auto model =
          call.environment.resources.lookup<Model>(call.scalar<std::string>(0));
      std::scoped_lock lock(model->mutex);
      return use(call, model->processor);
    };
  };
  add("Tokenize", tokenize);
  add("TokenizeWithOffsets", tokenize);
  add("Detokenize", detokenize);
  add("IdToString", toPieces);
  add("StringToId", toIds);
  add("VocabSize", [](const Call &, Processor &processor) {
    return Tensors{scalarOf(processor.GetPieceSize())};
  });
}

} // namespace kiln::host
