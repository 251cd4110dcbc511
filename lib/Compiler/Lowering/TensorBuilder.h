// The vocabulary in which ops are lowered. A lowering computes its own result
// shapes, so it is also the op's shape inference and its folder.

#pragma once

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Lowering/Message.h"
#include "lib/Compiler/Lowering/Scalar.h"
#include "lib/Compiler/Lowering/Symbols.h"

#include <variant>

namespace kiln::lowering {

class TensorBuilder;

/// The position of an element.
using Index = llvm::ArrayRef<Dim>;
using ElementFn = llvm::function_ref<Scalar(Index)>;
using Axes = llvm::SmallVector<int64_t, 4>;

/// A tensor of the lowered program.
class Tensor {
public:
  Tensor() = default;
  Tensor(TensorBuilder &builder, mlir::Value value)
      : owner(&builder), ssaValue(value), sizes(prim::shapeOf(value)) {}

  explicit operator bool() const { return owner; }
  TensorBuilder &builder() const { return *owner; }
  mlir::Value value() const { return ssaValue; }
  mlir::Type dtype() const;
  const Dims &shape() const { return sizes; }
  int64_t rank() const { return static_cast<int64_t>(sizes.size()); }
  /// A negative axis counts from the end.
  const Dim &dim(int64_t axis) const {
    return sizes[axis < 0 ? axis + rank() : axis];
  }
  Dim size() const { return product(sizes); }

  /// An element, in its compute type. Only for use in an `ElementFn`.
  Scalar operator()(Index index = {}) const { return padded(index, {}, {}); }
  /// The same, but `fill` wherever one of the conditions is negative.
  Scalar padded(Index index, llvm::ArrayRef<Dim> conditions,
                mlir::TypedAttr fill) const;

private:
  TensorBuilder *owner = nullptr;
  mlir::Value ssaValue;
  Dims sizes;
};

/// Elementwise, with broadcasting.
Tensor operator+(const Tensor &a, const Tensor &b);
Tensor operator-(const Tensor &a, const Tensor &b);
Tensor operator*(const Tensor &a, const Tensor &b);
Tensor operator/(const Tensor &a, const Tensor &b);

/// A tensor list, whose items are stored as the rows of one tensor. If their
/// shapes may differ, each is padded with zeros to the largest.
struct TensorList {
  mlir::Type dtype;
  Dim length;
  /// Null while the items' shape is unknown. They are then all zeros.
  Tensor items;
  /// As declared: -1 for an unknown size, and absent for an unknown rank.
  std::optional<Dims> declaredShape;
  /// The limit on `length`, or negative.
  Dim capacity = -1;
  /// A bit for each axis along which the items may differ.
  uint64_t raggedAxes = 0;
  /// A row of int64 sizes for each item. Null unless there are ragged axes.
  Tensor itemSizes;
};

/// A value that the path taken does not compute.
struct Absent {};

struct Compound;

/// What a value of the tf dialect becomes.
using Lowered = std::variant<Tensor, TensorList, Absent, Compound>;

/// A value that is made of others or, with a `depth`, a list of such values.
/// Shared/Columns.h says what the parts of a list are.
struct Compound {
  enum Kind {
    /// A list to which nothing has been written.
    Unknown,
    /// Whether there is a value, as a boolean tensor, and then its components.
    Optional,
    /// The row lengths of each ragged dimension, and then the values.
    Ragged,
    /// A `TensorList`, as an item of another list.
    List,
    /// Part `size`, whose rank that is. Ranks that cannot be are absent.
    AnyRank
  };

  bool is(Kind other) const { return kind == other && depth == 0; }

  Kind kind = Unknown;
  std::vector<Lowered> parts;
  /// The length of a list, or the rank of an `AnyRank`.
  Dim size;
  /// How many lists are nested.
  int depth = 0;
  /// Those of the innermost `List`s.
  mlir::Type dtype;
  uint64_t raggedAxes = 0;
};

/// `value`, if it is one compound of that kind, and otherwise null.
inline const Compound *getIf(Compound::Kind kind, const Lowered *value) {
  const auto *compound = std::get_if<Compound>(value);
  return compound && compound->is(kind) ? compound : nullptr;
}

/// Where one iteration of a scatter stores, and what.
struct Update {
  Dims index;
  Scalar element;
};

/// In the shape of a `HostResult`: a size that only the call can tell.
constexpr int64_t kUnknownSize = -1;

struct HostResult {
  Dims shape;
  mlir::Type dtype;
};

enum class Combiner { Sum, Product, Max, Min };
enum KeepDimsOption : bool { DropDims, KeepDims };

class TensorBuilder {
public:
  TensorBuilder(mlir::ImplicitLocOpBuilder &builder, Symbols &symbols)
      : builder(builder), symbols(symbols) {}

  mlir::ImplicitLocOpBuilder &builder;
  Symbols &symbols;

  //===--- Values of the tf dialect ---------------------------------------===//

  /// Lowers the ops of a block, and returns the operands of its terminator.
  std::vector<Lowered> lowerBlock(mlir::Block &block,
                                  llvm::ArrayRef<Lowered> arguments);

  Tensor get(mlir::Value value);
  /// The same, for an operand that must have a certain rank.
  Tensor get(mlir::Value value, int64_t rank, llvm::StringRef role);
  llvm::SmallVector<Tensor> get(mlir::ValueRange values);
  TensorList getList(mlir::Value value);
  Lowered getAny(mlir::Value value);
  std::vector<Lowered> getAny(mlir::ValueRange values);
  void set(mlir::Value value, const Lowered &lowered);
  /// What `value` became when it was last lowered, or null.
  const Lowered *lookup(mlir::Value value) const;
  /// `undo(moment())` takes back each `set` between the two calls.
  size_t moment() const { return history.size(); }
  void undo(size_t moment);
  /// The results of TensorFlow's op `name`, as a step of the current op.
  llvm::SmallVector<Tensor>
  lowerAs(llvm::StringRef name, llvm::ArrayRef<Tensor> inputs,
          llvm::ArrayRef<mlir::Type> resultDTypes,
          llvm::ArrayRef<mlir::NamedAttribute> attributes = {});

  //===--- Errors ---------------------------------------------------------===//

  /// The parts make a `Message`.
  template <typename... Parts> [[noreturn]] void fail(const Parts &...parts) {
    raise(Code::InvalidArgument, Message(parts...));
  }
  template <typename... Parts>
  [[noreturn]] void unsupported(const Parts &...parts) {
    raise(Code::Unimplemented, Message(parts...));
  }
  /// Fails, now or at run time, if any of the conditions is negative.
  template <typename... Parts>
  void require(llvm::ArrayRef<Dim> conditions, const Parts &...parts) {
    if (!llvm::all_of(conditions, isNonNegative))
      emitRequire(conditions, Message(parts...));
  }
  /// Fails unless `a` equals `b`, and returns the simpler of them.
  template <typename... Parts>
  Dim requireEqual(const Dim &a, const Dim &b, const Parts &...parts) {
    if (!assumeEqual(a, b))
      emitRequire({a - b, b - a}, Message(parts...));
    return simpler(a, b);
  }
  template <typename... Parts>
  Dims requireSameShape(const Dims &a, const Dims &b, const Parts &...parts) {
    if (a.size() != b.size())
      fail(parts...);
    Dims shape;
    for (auto [x, y] : llvm::zip(a, b))
      shape.push_back(requireEqual(x, y, parts...));
    return shape;
  }
  /// Inside an `ElementFn`: `value`, after failing the run unless `ok`. The
  /// message may mention loop indices, and elements by way of `indexFrom`.
  Scalar check(const Scalar &ok, const Scalar &value, const Message &message);

  //===--- Dimensions -----------------------------------------------------===//

  /// The elements of an integer tensor, read at run time if need be.
  Dims dims(const Tensor &tensor);
  /// The same, for a tensor that must have one element.
  Dim dim(const Tensor &tensor, llvm::StringRef role);
  /// The same, for a shape: no element may be negative.
  Dims sizes(const Tensor &tensor);
  /// `dim`, which must not be negative, as a size. If it holds integer symbols
  /// it becomes a new size symbol, which is cheap to repeat and has a known
  /// sign.
  Dim toSize(const Dim &dim);
  /// `a + b`, neither of which is negative. It stays cheap to repeat however
  /// many sizes are added up in this way.
  Dim addSizes(const Dim &a, const Dim &b);
  /// `start`, the offset of one of the `parts` parts of `whole`. If there are
  /// many parts and the size of `whole` is unknown anyway, it becomes a symbol,
  /// so that the parts' kernels can be equal and be compiled once.
  Dim startOfPart(const Dim &start, size_t parts, const Tensor &whole);
  /// The elements of a tensor that decides a rank, an axis or a permutation.
  Axes constants(const Tensor &tensor, llvm::StringRef role);
  int64_t constant(const Dim &dim, llvm::StringRef role);
  /// An axis in [-rank, rank), as one in [0, rank).
  int64_t axis(int64_t axis, int64_t rank);
  int64_t axis(const Tensor &axis, int64_t rank);
  /// One if `dim` is negative, and otherwise zero.
  Dim isNegative(const Dim &dim);
  Dims broadcastShapes(const Dims &a, const Dims &b);
  /// Where to find, in `shape`, the element at `index` of its broadcast.
  Dims broadcastIndex(const Dims &shape, Index index, const Dims &broadcast);

  //===--- Elements, inside an ElementFn ----------------------------------===//

  Scalar number(double value, mlir::Type dtype);
  /// The value of an index expression.
  Scalar scalar(const Dim &dim, mlir::Type dtype);
  /// An integer element, as an index expression.
  Dim indexFrom(const Scalar &element);
  /// Combines `element` over all the indices of `extents`.
  Scalar reduce(Combiner combiner, const Dims &extents, ElementFn element);
  /// The element that a combiner ignores.
  mlir::TypedAttr identity(Combiner combiner, mlir::Type dtype);

  //===--- Primitives -----------------------------------------------------===//

  /// The tensor whose element at each index is `element(index)`. Contractions,
  /// windows and gathers are maps whose elements use `reduce` and `indexFrom`.
  Tensor map(const Dims &shape, mlir::Type dtype, ElementFn element);
  /// `destination`, with an update for each index of `extents`. No two may go
  /// to the same element.
  Tensor scatter(const Tensor &destination, const Dims &extents,
                 llvm::function_ref<Update(Index)> update);
  /// As `scatter`, but the first loop runs in order, and `update` can read what
  /// has been stored so far. Iterations that differ in any other loop may run
  /// in parallel, so none may store an element that another stores or reads.
  Tensor scan(const Tensor &destination, const Dims &extents,
              llvm::function_ref<Update(Index, ElementFn soFar)> update);
  /// Calls a function of lib/Execution/HostCalls, which sees `settings` and the
  /// attributes of the op that is being lowered. The call has effects if the op
  /// has.
  llvm::SmallVector<Tensor>
  callHost(llvm::StringRef callee, llvm::ArrayRef<Tensor> inputs,
           llvm::ArrayRef<HostResult> results,
           llvm::ArrayRef<mlir::NamedAttribute> settings = {});
  /// `destination`, with `source` in the block that starts at `offsets`.
  Tensor insert(const Tensor &destination, const Tensor &source, Index offsets);
  Tensor reshape(const Tensor &tensor, const Dims &shape);
  /// `tensor`, truncated or extended to `rows` rows. `insert` must fill new
  /// ones.
  Tensor resize(const Tensor &tensor, const Dim &rows);
  /// A tensor for `insert` to fill.
  Tensor empty(const Dims &shape, mlir::Type dtype);
  Tensor constant(mlir::ElementsAttr elements);
  Tensor fromDims(const Dims &elements, const Dims &shape, mlir::Type dtype);
  /// As `fromDims`, but fails if one of `sizes` does not fit in `dtype`.
  Tensor fromSizes(const Dims &sizes, const Dims &shape, mlir::Type dtype);
  /// Turns what is left of `fromDims` into maps, once nothing more can fold.
  void expandFromDims(mlir::Operation *function);

  //===--- Compositions ---------------------------------------------------===//

  /// Applies `function` to the elements of the broadcast tensors. The result
  /// is boolean or has the dtype of the last tensor.
  template <typename Function, typename... Tensors>
  Tensor elementwise(Function function, const Tensors &...tensors) {
    return zip({tensors...}, [&](llvm::ArrayRef<Scalar> elements) {
      return [&]<size_t... I>(std::index_sequence<I...>) {
        return function(elements[I]...);
      }(std::index_sequence_for<Tensors...>());
    });
  }
  Tensor zip(llvm::ArrayRef<Tensor> tensors,
             llvm::function_ref<Scalar(llvm::ArrayRef<Scalar>)> function);
  Tensor full(const Dims &shape, mlir::Type dtype, double value);
  Tensor cast(const Tensor &tensor, mlir::Type dtype);
  /// The tensor in its compute type, for ops that round only at their end.
  Tensor widen(const Tensor &tensor);
  /// The dtype in which a scan should add up `count` elements of `dtype`.
  mlir::Type accumulatorOf(mlir::Type dtype, const Dim &count);
  Tensor exp(const Tensor &tensor) {
    return elementwise(lowering::exp, tensor);
  }
  Tensor log(const Tensor &tensor) {
    return elementwise(lowering::log, tensor);
  }
  Tensor broadcast(const Tensor &tensor, const Dims &shape);
  Tensor transpose(const Tensor &tensor, llvm::ArrayRef<int64_t> permutation);
  Tensor slice(const Tensor &tensor, Index offsets, const Dims &shape);
  Tensor expandDims(const Tensor &tensor, int64_t axis);
  /// Removes an axis by taking the slice at `position`, which must exist.
  Tensor take(const Tensor &tensor, int64_t axis, const Dim &position);
  Tensor concat(llvm::ArrayRef<Tensor> tensors, int64_t axis);
  Tensor gather(const Tensor &params, const Tensor &indices, int64_t axis,
                int64_t batchRank);
  /// Axes may be negative.
  Tensor reduce(Combiner combiner, const Tensor &tensor,
                llvm::ArrayRef<int64_t> axes, KeepDimsOption keep);
  Tensor mean(const Tensor &tensor, llvm::ArrayRef<int64_t> axes,
              KeepDimsOption keep);

private:
  /// Lowers `first` and the ops after it in its block.
  std::vector<Lowered> lowerFrom(mlir::Operation *first);
  /// The same, once for each rank that `operand` may have.
  std::vector<Lowered> lowerForEachRank(mlir::Operation *first,
                                        mlir::Value operand);
  void lowerOp(mlir::Operation *op);
  [[noreturn]] void raise(Code code, const Message &message);
  /// Asks for the function to be cut before the current op.
  [[noreturn]] void raiseForCut(const Message &message,
                                mlir::Value notConstant = {});
  std::string spell(const Message &message) const;
  void emitRequire(llvm::ArrayRef<Dim> conditions, const Message &message);
  /// The message's pattern, after the name of the node.
  std::string locate(const Message &message);
  bool assumeEqual(const Dim &a, const Dim &b);
  /// A new symbol, set to `dim`, so that expressions built on it stay small.
  Dim nameSize(const Dim &dim);
  static Dim simpler(const Dim &a, const Dim &b);
  mlir::RankedTensorType makeType(const Dims &shape, mlir::Type dtype);
  prim::MapOp buildMap(const Dims &shape, mlir::Type dtype, ElementFn element);
  Tensor buildScatter(const Tensor &destination, const Dims &extents,
                      bool ordered, llvm::function_ref<Update(Index)> update);
  Tensor fold(prim::LoopsOp stage);

  /// The op that is being lowered.
  mlir::Operation *current = nullptr;
  /// That op, or the one that `lowerAs` made for it.
  mlir::Operation *step = nullptr;
  llvm::DenseMap<mlir::Value, Lowered> values;
  /// Each value that has been set, and what it was before.
  std::vector<std::pair<mlir::Value, std::optional<Lowered>>> history;
  /// How many times the ops in hand have been repeated for other ranks. Absent
  /// outside `lowerForEachRank`.
  std::optional<int> repeats;
};

} // namespace kiln::lowering
