// The life of a session, and ops that run as they are built.

#include "kiln/Graph.h"
#include "test/unit/Eager/EagerFixture.h"

#include <malloc.h>

namespace kiln::formats {
namespace {

using SessionTest = EagerFixture;

TEST_F(SessionTest, AnOpRunsWhenItIsBuilt) {
  Operation product = session.opBuilder("MatMul", "any label")
                          .addInput(matrix())
                          .addInput(matrix())
                          .setAttr("transpose_b", true)
                          .addControlInput(ops.NoOp())
                          .build();
  EXPECT_EQ(product.name(), "any label");
  EXPECT_EQ(show(product.output(0)), "float32[2,2] [[5, 11], [11, 25]]");
  EXPECT_EQ(text(ops.Split(ops.constant(0), floats({1, 2, 3, 4}), 2)[1]),
            "[3, 4]");
  EXPECT_EQ(text(ops.Where(floats({0, 1, 1}) > 0)), "[[1], [2]]");
  EXPECT_EQ(ops.StringUpper(ops.constant("a")).item<std::string>(), "A");
}

TEST_F(SessionTest, NewSizesDoNotRecompile) {
  auto sum = [&](int64_t size) {
    Output x = ops.Const(Tensor(DType::Float32, {size})) + 1;
    return ops.Sum(x + x, ints({0})).item<float>();
  };
  EXPECT_EQ(sum(2), 4);
  int64_t before = compilations();
  for (int64_t size : {0, 1, 3, 17, 100000})
    EXPECT_EQ(sum(size), 2 * size);
  EXPECT_EQ(compilations(), before);
  EXPECT_EQ(text(matrix() + matrix()), "[[2, 4], [6, 8]]");
  EXPECT_EQ(compilations(), before + 1);
}

TEST_F(SessionTest, AnyOfTheReducedAxesMayBeEmpty) {
  auto count = [&](int64_t outer, int64_t inner) {
    Output ones = ops.Const(Tensor(DType::Float32, {outer, 1, inner, 2})) + 1;
    return text(ops.Sum(ones, ints({0, 2})));
  };
  EXPECT_EQ(count(2, 3), "[[6, 6]]");
  EXPECT_EQ(count(2, 0), "[[0, 0]]");
  EXPECT_EQ(count(0, 3), "[[0, 0]]");
}

TEST_F(SessionTest, AChannelMultiplierOfOneHasItsOwnCode) {
  auto scale = [&](int64_t multiplier, const std::vector<float> &weights) {
    Output image = ops.constant<float>({1, 1, 1, 2}, {1, 10});
    Output filter = ops.constant<float>({1, 1, 2, multiplier}, weights);
    return text(
        ops.DepthwiseConv2dNative(image, filter, {1, 1, 1, 1}, "VALID"));
  };
  EXPECT_EQ(scale(2, {1, 2, 3, 4}), "[[[[1, 2, 30, 40]]]]");
  int64_t before = compilations();
  EXPECT_EQ(scale(3, {1, 2, 3, 4, 5, 6}), "[[[[1, 2, 3, 40, 50, 60]]]]");
  EXPECT_EQ(compilations(), before);
  EXPECT_EQ(scale(1, {2, 3}), "[[[[2, 30]]]]");
  EXPECT_EQ(compilations(), before + 1);
}

TEST_F(SessionTest, AttributesAndAxesChooseTheCode) {
  EXPECT_EQ(text(ops.LeakyRelu(floats({-2}), {.alpha = 0.5f})), "[-1]");
  EXPECT_EQ(text(ops.LeakyRelu(floats({-2}), {.alpha = 2.0f})), "[-4]");
  EXPECT_EQ(text(ops.Sum(matrix(), ops.constant(0))), "[4, 6]");
  EXPECT_EQ(text(ops.Sum(matrix(), ops.constant(1))), "[3, 7]");
}

TEST_F(SessionTest, RefusesWhatIsWrongAndGoesOn) {
  EXPECT_ERROR(session.opBuilder("Nonsense"), NotFound, "Nonsense");
  for (const char *type :
       {"VariableV2", "Assign", "Placeholder", "Switch", "While"})
    EXPECT_ERROR(session.opBuilder(type), InvalidArgument, type, "graph");
  Graph graph;
  EagerSession other = EagerSession::create();
  EXPECT_ERROR(ops.Neg(Ops(graph).constant(1)), InvalidArgument, "a graph");
  EXPECT_ERROR(ops.Neg(Ops(other).constant(1)), InvalidArgument,
               "another eager session");
  EXPECT_ERROR(floats({1}) + ints({1}), InvalidArgument, "int32", "float32");
  EXPECT_ERROR(ops.withName("mine").AddV2(floats({1, 2}), floats({1, 2, 3})),
               InvalidArgument, "'mine'");
  EXPECT_ERROR(ops.Gather(floats({1}), ints({7})), InvalidArgument, "7");
  EXPECT_ERROR(session.opBuilder("Const").build(), InvalidArgument, "Const");
  EXPECT_ERROR(ops.TensorArrayV3(ops.constant(1), DType::Float32),
               Unimplemented, "function");
  EXPECT_EQ(text(floats({1}) + floats({1})), "[2]");
}

TEST_F(SessionTest, RandomOpsMoveOn) {
  auto draw = [](const Ops &in) {
    return text(in.RandomUniform(in.constant<int32_t>({1}, {2}), DType::Float32,
                                 {.seed = 1, .seed2 = 2}));
  };
  std::string first = draw(ops);
  EXPECT_NE(draw(ops.withName("other")), first);
  EagerSession other = EagerSession::create();
  EXPECT_EQ(draw(Ops(other)), first);
}

TEST_F(SessionTest, AGraphsAnonymousTableGoesWithItsRun) {
  Graph graph;
  Ops nodes(graph);
  Output table = nodes.AnonymousMutableHashTable(DType::Int64, DType::Int64);
  Output keys = nodes.Placeholder(DType::Int64);
  Operation insert = nodes.LookupTableInsertV2(table, keys, keys);
  Output size = nodes.withControlInputs({insert}).LookupTableSizeV2(table);
  constexpr int64_t kKeys = 20'000;
  Tensor values(DType::Int64, {kKeys});
  std::ranges::generate(values.mutableValues<int64_t>(),
                        [next = int64_t{0}]() mutable { return next++; });
  Session runner(graph);
  auto bytesAfterRuns = [&] {
    for (int i = 0; i < 10; ++i)
      EXPECT_EQ(abridge(runner.run({{keys.name(), values}}, {size.name()})[0]),
                std::to_string(kKeys));
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  size_t before = bytesAfterRuns();
  EXPECT_LT(bytesAfterRuns(), before + kKeys * 2 * sizeof(int64_t));
}

TEST_F(SessionTest, UnnamedTablesAreDistinct) {
  Output a = ops.MutableHashTableV2(DType::Int32, DType::Float32);
  Output b = ops.AnonymousMutableHashTable(DType::Int32, DType::Float32);
  Output c = ops.MutableHashTableV2(DType::Int32, DType::Float32);
  ops.LookupTableInsertV2(a, ints({1}), floats({5}));
  ops.LookupTableInsertV2(b, ints({2}), floats({6}));
  auto find = [&](const Output &table) {
    return text(ops.LookupTableFindV2(table, ints({1, 2}), ops.constant(0.0f)));
  };
  EXPECT_EQ(find(a), "[5, 0]");
  EXPECT_EQ(find(b), "[0, 6]");
  EXPECT_EQ(find(c), "[0, 0]");
  EXPECT_ERROR(a.tensor(), InvalidArgument, "handle");
  EXPECT_ERROR(ops.ReadVariableOp(a, DType::Float32), InvalidArgument,
               "not a variable");
}

TEST_F(SessionTest, ListsAreValues) {
  Output shape = ints({2});
  Output one = ops.TensorListPushBack(
      ops.EmptyTensorList(shape, ops.constant(-1), DType::Float32),
      floats({1, 2}));
  Output two = ops.TensorListPushBack(one, floats({3, 4}));
  auto [rest, last] = ops.TensorListPopBack(two, shape, DType::Float32);
  EXPECT_EQ(text(last), "[3, 4]");
  EXPECT_EQ(text(ops.TensorListLength(ops.Identity(rest))), "1");
  EXPECT_EQ(text(ops.TensorListStack(two, shape, DType::Float32)),
            "[[1, 2], [3, 4]]");
}

TEST_F(SessionTest, ManyThreadsShareIt) {
  inParallel(4, [&](int thread) {
    Output total = ops.constant(0);
    for (int i = 0; i < 500; ++i)
      total = total + thread;
    EXPECT_EQ(total.item<int32_t>(), 500 * thread);
  });
}

TEST_F(SessionTest, UseAfterCloseIsAnError) {
  Output x = floats({1});
  Tensor kept = x.tensor();
  Variable v(x);
  OperationBuilder builder = session.opBuilder("Neg");
  builder.addInput(x);
  auto f = function(session, [&](const Output &y) { return y + v; });
  ConcreteFunction traced = f.traceFor({x});
  f(x);
  session.close();
  session.close();
  EXPECT_ERROR(x.tensor(), FailedPrecondition, "closed");
  EXPECT_ERROR(x.shape(), FailedPrecondition, "closed");
  EXPECT_ERROR(x + x, FailedPrecondition, "closed");
  EXPECT_ERROR(builder.build(), FailedPrecondition, "closed");
  EXPECT_ERROR(v.read(), FailedPrecondition, "closed");
  EXPECT_ERROR(f(x), FailedPrecondition, "closed");
  EXPECT_ERROR(traced.toMlir(), FailedPrecondition, "closed");
  EXPECT_ERROR(GradientTape().watch(v), FailedPrecondition, "closed");
  EXPECT_ERROR(session.wait(), FailedPrecondition, "closed");
  EXPECT_EQ(abridge(kept), "[1]");
}

TEST_F(SessionTest, ATensorMayOutliveItsSession) {
  Output orphan = [] {
    EagerSession brief = EagerSession::create();
    return Ops(brief).constant(1) + 1;
  }();
  EXPECT_EQ(orphan.dtype(), DType::Int32);
  EXPECT_ERROR(-orphan, FailedPrecondition, "closed");
}

TEST_F(SessionTest, ClosingRacesWithOps) {
  for (bool isAsync : {false, true}) {
    EagerSession racing = EagerSession::options().async(isAsync).build();
    Output x = Ops(racing).constant(1.0f);
    std::atomic<int> done = 0;
    inParallel(4, [&](int thread) {
      if (thread == 0) {
        while (done < 300)
          std::this_thread::yield();
        return racing.close();
      }
      try {
        for (;; ++done)
          EXPECT_EQ((x + x * 2).item<float>(), 3);
      } catch (const Error &error) {
        EXPECT_TRUE(error.code() == Code::FailedPrecondition ||
                    error.code() == Code::Cancelled)
            << error.what();
      }
    });
  }
}

TEST(DefaultSessionTest, IsMadeOnceAndStaysOpen) {
  EagerSession &session =
      EagerSession::initDefault(EagerSession::options().async(true));
  EXPECT_EQ(&EagerSession::getDefault(), &session);
  EXPECT_ERROR(EagerSession::initDefault({}), FailedPrecondition, "exists");
  EXPECT_ERROR(session.close(), FailedPrecondition, "default");
  EXPECT_EQ(
      function([](const Output &x) { return x * 2; })(Ops(session).constant(4))
          .item<int32_t>(),
      8);
}

} // namespace
} // namespace kiln::formats
