#include "kiln/compiled.h"
#include "test/unit/Compiled/CompiledFixture.h"

namespace kiln::formats {
namespace {

class ApiTest : public CompiledFixture {
protected:
  ~ApiTest() override {
    kiln_results_free(results);
    kiln_model_close(model);
  }

  /// The error's code and message, or "".
  static std::string problem(KilnError *error) {
    if (!error)
      return "";
    std::string text = std::to_string(kiln_error_code(error)) + " " +
                       kiln_error_message(error);
    kiln_error_free(error);
    return text;
  }

  void open(const std::string &source, const aot::Options &options = {}) {
    std::string built = compile(put("model", source), options);
    ASSERT_EQ(problem(kiln_model_open(built.c_str(), nullptr, &model)), "");
  }

  std::string run(const std::vector<KilnTensor> &inputs) {
    kiln_results_free(results);
    return problem(
        kiln_model_run(model, inputs.data(), inputs.size(), &results));
  }

  template <typename T> T first(size_t index) const {
    return *static_cast<const T *>(kiln_results_get(results, index).data);
  }

  KilnModel *model = nullptr;
  KilnResults *results = nullptr;
  const int64_t one = 1;
};

constexpr const char *kEcho = R"(
  func.func @main(%n: tensor<?xi32>, %text: tensor<!tf.string>)
      -> (tensor<?xi32>, tensor<!tf.string>) {
    return %n, %text : tensor<?xi32>, tensor<!tf.string>
  })";

TEST_F(ApiTest, DescribesItsTensors) {
  open(kEcho);
  EXPECT_EQ(kiln_model_input_count(model), 2);
  EXPECT_EQ(kiln_model_output_count(model), 2);
  EXPECT_STREQ(kiln_model_input_name(model, 1), "arg1");
  EXPECT_EQ(kiln_model_input_type(model, 0).shape[0], -1);
  EXPECT_EQ(kiln_model_output_type(model, 1).dtype, KILN_STRING);
  EXPECT_EQ(kiln_model_output_name(model, 2), nullptr);
}

TEST_F(ApiTest, ResultsOutliveTheInputsAndTheModel) {
  open(kEcho);
  int32_t number = 7;
  std::string text("a\0b", 3);
  KilnString view{text.data(), text.size()};
  ASSERT_EQ(
      run({{KILN_INT32, 1, &one, &number}, {KILN_STRING, 0, nullptr, &view}}),
      "");
  number = 8;
  text[0] = 'z';
  kiln_model_close(std::exchange(model, nullptr));
  EXPECT_EQ(first<int32_t>(0), 7);
  view = first<KilnString>(1);
  EXPECT_EQ(std::string(view.data, view.size), "a\0b"s);
}

TEST_F(ApiTest, AnOpenModelNeedsNoneOfItsFiles) {
  auto holding = [](const std::string &bytes) {
    std::string values;
    for (int i = 0; i < 50000; ++i)
      values += i ? bytes : "00000000";
    return R"(
      func.func @main(%i: tensor<i32>) -> tensor<*xi32> {
        %w = "tf.Const"() <{value = dense<"0x)" +
           values + R"("> : tensor<50000xi32>}> : () -> tensor<50000xi32>
        %y = "tf.Gather"(%w, %i) : (tensor<50000xi32>, tensor<i32>) -> tensor<*xi32>
        return %y : tensor<*xi32>
      })";
  };
  int32_t last = 49999;
  auto answer = [&] {
    EXPECT_EQ(run({{KILN_INT32, 0, nullptr, &last}}), "");
    return first<int32_t>(0);
  };
  open(holding("07000000"));
  for (const char *name : {"built/model.weights", "built/libmodel.so"})
    std::filesystem::resize_file(path(name), 0);
  EXPECT_EQ(answer(), 7);

  // Nor does it stand in the way of its successor.
  KilnModel *earlier = model;
  open(holding("08000000"));
  EXPECT_EQ(answer(), 8);
  kiln_model_close(std::exchange(model, earlier));
  EXPECT_EQ(answer(), 7);
}

TEST_F(ApiTest, ATruncatedLibraryIsAnError) {
  std::string built = compile(put("model", kEcho));
  std::string library = built + "/libmodel.so";
  std::filesystem::resize_file(library,
                               std::filesystem::file_size(library) / 2);
  EXPECT_NE(problem(kiln_model_open(built.c_str(), nullptr, &model))
                .find("libmodel.so: it is truncated"),
            std::string::npos);
}

TEST_F(ApiTest, AVariableKeepsACopyOfAnInput) {
  open(R"(
    func.func @main(%x: tensor<1xi32>) -> tensor<*xi32> {
      %h = "tf.VarHandleOp"() <{shared_name = "v", dtype = i32, shape = tensor<1xi32>}> : () -> tensor<!tf.resource>
      %zero = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %isFirst = "tf.Equal"(%x, %zero) : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
      %shape = "tf.Const"() <{value = dense<> : tensor<0xi32>}> : () -> tensor<0xi32>
      %test = "tf.Reshape"(%isFirst, %shape) : (tensor<1xi1>, tensor<0xi32>) -> tensor<i1>
      "tf.IfRegion"(%test) ({
        "tf.AssignVariableOp"(%h, %x) : (tensor<!tf.resource>, tensor<1xi32>) -> ()
        "tf.Yield"() : () -> ()
      }, {
        "tf.Yield"() : () -> ()
      }) : (tensor<i1>) -> ()
      %v = "tf.ReadVariableOp"(%h) : (tensor<!tf.resource>) -> tensor<*xi32>
      return %v : tensor<*xi32>
    })");
  for (int32_t number = 0; number < 2; ++number) {
    ASSERT_EQ(run({{KILN_INT32, 1, &one, &number}}), "");
    EXPECT_EQ(first<int32_t>(0), 0);
  }
}

TEST_F(ApiTest, RefusesBadArguments) {
  EXPECT_TRUE(problem(kiln_model_open(folder.c_str(), nullptr, &model))
                  .starts_with("5 "));
  open(kEcho);
  KilnString text{"", 0};
  KilnTensor second{KILN_STRING, 0, nullptr, &text};
  EXPECT_EQ(run({second}), "3 the model takes 2 inputs, not 1");
  EXPECT_EQ(run({{KILN_INT32, 1, &one, nullptr}, second}),
            "3 input 'arg0': its data is null");
  EXPECT_EQ(run({{KILN_INT64, 1, &one, &one}, second}),
            "3 input 'arg0' has dtype int64, but the model takes int32");
  EXPECT_EQ(results, nullptr);
}

} // namespace
} // namespace kiln::formats
