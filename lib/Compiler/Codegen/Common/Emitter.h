// What kernels and host functions are both written with: index arithmetic,
// loops, and the structures of runtime/Abi.h.

#pragma once

#include "dialects/prim/Prim.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <map>

namespace kiln::codegen {

/// The read-only data of a module.
class Globals {
public:
  /// `module` is a symbol table.
  explicit Globals(mlir::Operation *module) : module(module) {}

  /// The address of a C string.
  mlir::Value text(mlir::ImplicitLocOpBuilder &builder, llvm::StringRef text);
  /// The address of `count` copies of `element`.
  mlir::Value repeat(mlir::ImplicitLocOpBuilder &builder,
                     mlir::TypedAttr element, int64_t count);

private:
  mlir::Value addressOf(mlir::ImplicitLocOpBuilder &builder, mlir::Type type,
                        mlir::Attribute value);

  mlir::Operation *module;
  llvm::DenseMap<mlir::Attribute, mlir::LLVM::GlobalOp> known;
};

/// Writes the body of one function.
class Emitter {
public:
  using Values = llvm::SmallVector<mlir::Value>;

  Emitter(mlir::ImplicitLocOpBuilder &builder, Globals &globals)
      : builder(builder), globals(globals) {}

  mlir::ImplicitLocOpBuilder &builder;
  Globals &globals;
  /// The address of the symbols' values, as an array of int64.
  mlir::Value symbols;
  /// Whether sums and products saturate. A size that overflows is then refused
  /// when it is allocated.
  bool saturates = false;

  //===--- Index expressions ----------------------------------------------===//

  /// A variable that stands for an i64, or for a vector of them.
  Dim name(mlir::Value value, const std::optional<Dim> &extent = {});
  /// Whether an expression holds a variable that is a vector.
  bool isVector(const Dim &dim) const;
  mlir::Value emit(const Dim &dim);
  /// An i1 that is true if no condition is negative, or null if that is known
  /// at compile time.
  mlir::Value allHold(llvm::ArrayRef<Dim> conditions);

  /// Calls `make`, unless a value that was made for the same `kind` and `key`
  /// is still in scope, in which case it returns that value.
  mlir::Value reuse(const void *kind, const Dims &key,
                    llvm::function_ref<mlir::Value()> make);
  /// Ends the scope of everything that `reuse` knows.
  void forget() {
    reusable.clear();
    made.clear();
  }

  //===--- Values ---------------------------------------------------------===//

  mlir::Value integer(int64_t value);
  /// `value` in each of `lanes` lanes, unless it is a vector already.
  mlir::Value spread(mlir::Value value, int64_t lanes);
  /// Makes all of `values` vectors, if any is one.
  void unify(llvm::MutableArrayRef<mlir::Value> values);
  /// The conjunction of two conditions, in which null is true.
  mlir::Value both(mlir::Value a, mlir::Value b);

  //===--- Control flow ---------------------------------------------------===//

  /// A loop over [begin, end), within [0, extent), that carries values.
  Values loop(const Dim &begin, const Dim &end, const Dim &extent,
              mlir::ValueRange initial,
              llvm::function_ref<Values(const Dim &, mlir::ValueRange)> body);
  void loop(const Dim &begin, const Dim &end, const Dim &extent,
            llvm::function_ref<void(const Dim &)> body);
  void branch(mlir::Value condition, llvm::function_ref<void()> ifTrue,
              llvm::function_ref<void()> ifFalse = {});
  /// What `ifTrue` gives if no condition is negative, and otherwise `other`.
  mlir::Value choose(llvm::ArrayRef<Dim> conditions,
                     llvm::function_ref<mlir::Value()> ifTrue,
                     mlir::TypedAttr other);
  /// What `ifTrue` gives if `condition` holds, and otherwise `values`.
  Values replaceIf(mlir::Value condition, mlir::ValueRange values,
                   llvm::function_ref<Values()> ifTrue);
  /// Branches on `condition >= 0`, at run time if need be.
  void branch(const Dim &condition, llvm::function_ref<void()> ifTrue,
              llvm::function_ref<void()> ifFalse = {});

  //===--- Memory ---------------------------------------------------------===//

  mlir::Type pointerType() const;
  mlir::Value addressAt(mlir::Value base, mlir::Type element, const Dim &index);
  /// The field of a C structure at a byte offset.
  mlir::Value field(mlir::Value structure, size_t offset, mlir::Type type);
  /// Stack space for `count` pointers or int64s, reserved once a call.
  mlir::Value stackArray(size_t count);
  /// Writes pointers or int64s to `array`, and returns `array`.
  mlir::Value fill(mlir::Value array, mlir::ValueRange elements);
  /// Calls the entry at a byte offset of a `KilnApi`.
  mlir::Value callApi(mlir::Value api, size_t entry, mlir::ValueRange arguments,
                      mlir::Type result = {});

private:
  struct Reusable {
    const void *kind;
    Dims key;
    bool operator<(const Reusable &other) const;
  };

  void inScope(llvm::function_ref<void()> body);
  mlir::Value emitAtom(const Atom &atom);
  mlir::Value emitDivision(const Atom &atom);
  mlir::Value emitSum(const Dim &dim);
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value multiply(mlir::Value a, mlir::Value b);
  template <typename Op, typename... Prefix>
  mlir::Value binary(mlir::Value a, mlir::Value b, Prefix... prefix);

  Values variables;
  /// The position of each value in `variables`.
  llvm::DenseMap<mlir::Value, int64_t> numbers;
  std::map<Reusable, mlir::Value> reusable;
  /// The entries of `reusable`, oldest first.
  std::vector<Reusable> made;
};

/// The number of lanes of a vector, or zero for a scalar.
int64_t lanesOf(mlir::Value value);

/// Adds a function without results, and moves the builder into it.
mlir::LLVM::LLVMFuncOp beginFunction(mlir::ImplicitLocOpBuilder &builder,
                                     const llvm::Twine &name,
                                     llvm::ArrayRef<mlir::Type> parameters);

} // namespace kiln::codegen
