#include "lib/Model/Formats/ModelFile.h"

#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/ModelWriter.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "test/unit/Formats/FormatsTest.h"

namespace kiln::formats {
namespace {

const std::string kGraph = "node { name: 'x' op: 'Placeholder' }\r\n"
                           "node { name: 'y' op: 'Neg' input: 'x' }\r\n";
const std::string kMetaGraph =
    "meta_info_def { tags: 'serve' stripped_op_list { op { name: 'Neg' } } }"
    "graph_def {" +
    kGraph + "}";
const std::string kSavedModel =
    "saved_model_schema_version: 1 meta_graphs {" + kMetaGraph + "}";

template <typename Message> std::string toBinary(const std::string &text) {
  Message message;
  EXPECT_EQ(parseTextProto(text, message), std::nullopt);
  return message.SerializeAsString();
}

std::string toUtf16(std::u16string_view text, bool bigEndian) {
  std::string bytes;
  for (char16_t unit : text)
    for (int shift : {bigEndian ? 8 : 0, bigEndian ? 0 : 8})
      bytes += static_cast<char>(unit >> shift);
  return bytes;
}

struct ModelFiles : FolderTest {
  ModelFile read(std::string_view bytes) {
    return readModelFile(put("model.bin", bytes));
  }
  proto::GraphDef readGraph(std::string_view bytes) {
    return std::get<proto::GraphDef>(read(bytes).content);
  }
};

TEST_F(ModelFiles, ReadsTheWireFormat) {
  proto::GraphDef graph =
      readGraph("\x0a\x0b\x0a\x01y\x12\x03Neg\x1a\x01x\x22\x02\x08\x15");
  EXPECT_EQ(graph.node(0).name(), "y");
  EXPECT_EQ(graph.node(0).op(), "Neg");
  EXPECT_EQ(graph.node(0).input(0), "x");
  EXPECT_EQ(graph.versions().producer(), 21);
}

TEST_F(ModelFiles, BinaryThatStartsLikeTextIsStillBinary) {
  // The first node's length takes every printable value, such as '#' and '%'.
  for (size_t length = 1; length < 130; ++length) {
    std::string name(length, 'a');
    std::string bytes =
        toBinary<proto::GraphDef>("node { op: 'NoOp' name: '" + name + "' }");
    EXPECT_FALSE(isMlirText(bytes));
    EXPECT_EQ(readGraph(bytes).node(0).name(), name);
  }
}

TEST_F(ModelFiles, ReadsTextInEachEncoding) {
  for (std::string start : {"", "\xef\xbb\xbf", "# note\n", "#a = b\n"})
    EXPECT_EQ(readGraph(start + kGraph).node(1).input(0), "x");
  std::u16string_view text = u"\ufeffnode { name: 'é😀' op: 'NoOp' }\r\n";
  for (bool bigEndian : {false, true})
    for (size_t skip : {0, 1})
      EXPECT_EQ(readGraph(toUtf16(text.substr(skip), bigEndian)).node(0).name(),
                "é😀");
}

TEST_F(ModelFiles, SkipsUnknownFieldsQuietly) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(readGraph("newer { a: [1, 2] b { c: D } }" + kGraph).node_size(),
            2);
  EXPECT_ERROR(read("\x0a\x08\x0a\x01\xff\x12\x03Neg"), DataLoss, "corrupt");
  EXPECT_ERROR(read(kGraph + "node { name: 3 }"), InvalidArgument, "model.bin",
               "line 3, column 14");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(ModelFiles, DeepNestingIsAnError) {
  for (const char *level : {"a {", "a: [", "attr { value { func {"}) {
    std::string text = "node {";
    for (int i = 0; i < 100000; ++i)
      text += level;
    EXPECT_ERROR(read(text), InvalidArgument, "model.bin");
  }
  EXPECT_ERROR(read("node { a: " + std::string(1000000, '[')), InvalidArgument,
               "model.bin");
}

TEST_F(ModelFiles, ReadsSavedModels) {
  std::string binary =
      put("a/saved_model.pb", toBinary<proto::SavedModel>(kSavedModel));
  put("b/saved_model.pbtxt", kSavedModel);
  for (const std::string &given : {path("a"), binary, path("b")}) {
    ModelFile model = readModelFile(given);
    const auto &meta =
        std::get<proto::SavedModel>(model.content).meta_graphs(0);
    EXPECT_EQ(meta.meta_info_def().tags(0), "serve");
    EXPECT_EQ(meta.graph_def().node(1).op(), "Neg");
  }
  EXPECT_EQ(readModelFile(path("a")).path, binary);
  EXPECT_EQ(readModelFile(binary).folder, path("a"));
}

TEST_F(ModelFiles, ReadsAnyPayloadsInText) {
  ModelFile model = read(
      "meta_graphs { collection_def { key: 'assets' value { any_list {"
      "value { [type.googleapis.com/tensorflow.AssetFileDef] {filename: 'f'} }"
      "value { [type.googleapis.com/tensorflow.Unheard] { a: 1 } } } } } }");
  const auto &meta = std::get<proto::SavedModel>(model.content).meta_graphs(0);
  const auto &any = meta.collection_def().at("assets").any_list().value(0);
  proto::AssetFileDef asset;
  ASSERT_TRUE(parseBinaryProto(any.value(), asset));
  EXPECT_EQ(asset.filename(), "f");
}

TEST_F(ModelFiles, ChoosesTheHighestVersion) {
  for (std::string version : {"9", "0010", "temp-11"})
    put(version + "/saved_model.pbtxt", kSavedModel);
  put("12", "a file, not a version");
  EXPECT_EQ(readModelFile(folder).folder, path("0010"));
  put("11/assets/a", "");
  EXPECT_ERROR(readModelFile(folder), NotFound, path("11"), "saved_model.pb");
}

TEST_F(ModelFiles, RecognisesMlir) {
  for (std::string text :
       {"// RUN: tf-opt %s\n", "module {}", "\n  func.func @f()",
        "#map = affine_map<() -> ()>\nmodule {}", "#a = [\n1]", "!t = f32",
        "\"builtin.module\"() ({}) : () -> ()", "%0 = tf.Const"}) {
    EXPECT_TRUE(isMlirText(text)) << text;
    EXPECT_EQ(std::get<MlirText>(read(text).content).text, text);
  }
  for (const char *text : {"", "# comment\nnode {}", "modules: 1", "Hello."})
    EXPECT_FALSE(isMlirText(text)) << text;
}

TEST_F(ModelFiles, RefusesOtherFormatsByName) {
  std::pair<std::string, const char *> files[] = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "LFS"},
      {"\x89HDF\r\n\x1a\n", "HDF5"},
      {"PK\x03\x04 config.json model.weights.h5", "Keras"},
      {"PK\x03\x04 saved_model.pb", "unpack"},
      {"\x1f\x8b\x08", "unpack"},
      {"\x1c\0\0\0TFL3"s, "TFLite"},
      {"\x08\x07\x12\x07pytorch\x3a\x02\x12\0"s, "ONNX"},
      {"\x08\x07\x10\x07\x3a\x02id", "not recognised"},
      {"<!DOCTYPE html>", "HTML"},
      {"{\"format\": \"graph-model\"}", "JSON"},
      {"versions { producer: 1 }", "no ops"},
      {"Hello, world", "not recognised"},
      {"\x01\x02\x03", "not recognised"},
  };
  for (const auto &file : files)
    EXPECT_ERROR(read(file.first), InvalidArgument, "model.bin", file.second);
}

TEST_F(ModelFiles, ReadsMetaGraphs) {
  for (const std::string &bytes :
       {kMetaGraph, toBinary<proto::MetaGraphDef>(kMetaGraph)}) {
    ModelFile model = read(bytes);
    EXPECT_EQ(
        std::get<proto::MetaGraphDef>(model.content).graph_def().node_size(),
        2);
    EXPECT_EQ(model.checkpoint, "");
  }
}

TEST_F(ModelFiles, FindsTheGraphOfACheckpoint) {
  writeCheckpoint(path("run/m-20"), {});
  recordCheckpoint(path("run/m-20"));
  auto names = {"run", "run/m-20", "run/m-20.index", "run/checkpoint",
                "run/m-20.data-00000-of-00001"};
  put("run/other-20.meta", kMetaGraph);
  for (const char *name : names)
    EXPECT_ERROR(readModelFile(path(name)), InvalidArgument, "no graph",
                 "--checkpoint");
  // Each of these is a better match than the one before.
  for (const char *meta : {"run/m.meta", "run/m-3.meta", "run/m-20.meta"}) {
    put(meta, kMetaGraph);
    for (const char *name : names) {
      ModelFile model = readModelFile(path(name));
      EXPECT_EQ(model.path, path(meta));
      EXPECT_EQ(model.checkpoint, path("run/m-20"));
    }
  }
  EXPECT_EQ(readModelFile(path("run/m.meta")).checkpoint, path("run/m-20"));
  EXPECT_EQ(readModelFile(path("run/m-3.meta")).checkpoint, "");
}

TEST_F(ModelFiles, ReadsLinesThatEndInCarriageReturns) {
  std::string text =
      "# note\r" + kGraph + "# more\rnode { name: 'z' op: 'NoOp' }";
  std::erase(text, '\n');
  EXPECT_EQ(readGraph(text).node_size(), 3);
}

TEST_F(ModelFiles, WritesWhatItReads) {
  proto::GraphDef graph = readGraph(kGraph);
  for (const char *name : {"g.pb", "g.pbtxt"}) {
    writeProto(path(name), graph, encodingFor(name));
    ModelFile model = readModelFile(path(name));
    EXPECT_EQ(model.isText, name == "g.pbtxt"s);
    EXPECT_EQ(std::get<proto::GraphDef>(model.content).DebugString(),
              graph.DebugString());
  }
}

TEST_F(ModelFiles, UnknownFieldsAreNotLostSilently) {
  EXPECT_EQ(read(kGraph).skippedField, "");
  EXPECT_EQ(read(kGraph + "node { newer: 1 }").skippedField,
            "field 'newer' on line 3");
  std::string bytes = "\x0a\x0a\x0a\x01y\x12\x03Neg\x78\x01";
  EXPECT_EQ(encodeProto(readGraph(bytes), Encoding::Binary), bytes);
  EXPECT_ERROR(writeProto(path("g"), readGraph(bytes), Encoding::Text),
               Unimplemented, "field 15 of NodeDef");
}

TEST_F(ModelFiles, ExplainsWrongPaths) {
  EXPECT_ERROR(readModelFile(path("absent.pb")), NotFound, "absent.pb");
  EXPECT_ERROR(readModelFile(folder), NotFound, "no saved_model.pb");
  put("frozen.pb", kGraph);
  EXPECT_ERROR(readModelFile(folder), NotFound, "did you mean", "frozen.pb");
}

TEST_F(ModelFiles, DamageIsAnError) {
  for (const std::string &bytes : {toBinary<proto::GraphDef>(kGraph),
                                   toBinary<proto::SavedModel>(kSavedModel)}) {
    EXPECT_ERROR(read(bytes.substr(0, bytes.size() - 2)), DataLoss, "model.bin",
                 "truncated");
    forEachDamage(bytes, [&](const std::string &damaged) { read(damaged); });
  }
}

} // namespace
} // namespace kiln::formats
