// Where paths meet, at the head of a loop or after a branch, values of
// different shapes need one type. A new symbol stands for each size that
// differs, and each path sets it. Values of different ranks make an `AnyRank`.

#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// A form for each value that a loop carries or that branches yield: a kind, a
/// dtype and a shape that fit that value on every path.
class Joins {
public:
  /// `numOuterSymbols` counts the symbols made before the loop or the branches.
  Joins(TensorBuilder &b, llvm::ArrayRef<Lowered> first,
        int64_t numOuterSymbols);

  /// Widens the forms to fit `values`. Returns whether that changed any.
  bool include(llvm::ArrayRef<Lowered> values);

  /// The types of the tensors that are passed. What is absent on every path has
  /// no tensor, and nor has a list without items.
  llvm::SmallVector<mlir::Type> types() const;
  /// Sets the symbols for `values`, and returns the tensors to pass.
  llvm::SmallVector<mlir::Value> pass(llvm::ArrayRef<Lowered> values) const;
  /// The values that have arrived as `tensors`.
  std::vector<Lowered> receive(mlir::ValueRange tensors) const;

private:
  struct Form {
    /// The first value that was not absent, if any. Only its kind is used and,
    /// for a list, the fields that describe all its items.
    Lowered sample = Absent();
    /// The tensor's shape or, for a list, its length and then any item sizes.
    Dims shape;
    mlir::Type dtype;
    bool isStored = false;
    /// Whether some path has no tensor to pass.
    bool hasGap = false;
    /// The sizes made for this form: a symbol, plus one if no path has zero.
    /// The last element of such an axis is then known to exist.
    Dims varying;
    /// The forms of a compound's parts.
    std::vector<Form> parts;

    bool varies(const Dim &size) const {
      return llvm::is_contained(varying, size);
    }
    const TensorList *list() const { return std::get_if<TensorList>(&sample); }
    bool isRagged() const { return list() && list()->raggedAxes; }
  };

  /// What one path hands over.
  struct Handover {
    Dims symbols, sizes;
    llvm::SmallVector<mlir::Value> tensors;
  };

  void include(std::vector<Form> &into, llvm::ArrayRef<Lowered> values);
  void include(Form &form, const Lowered &given);
  /// Makes `form` one part of an `AnyRank`, unless it is one already.
  void allowAnyRank(Form &form);
  void includeList(TensorList &joined, const TensorList &list);
  void vary(Form &form, Dim &size, bool isNeverZero);
  bool isInner(const Dim &dim) const;
  void addTypes(llvm::ArrayRef<Form> of,
                llvm::SmallVectorImpl<mlir::Type> &types) const;
  void pass(llvm::ArrayRef<Form> of, llvm::ArrayRef<Lowered> values,
            Handover &handover) const;
  void pass(const Form &form, const Lowered &given, Handover &handover) const;
  std::vector<Lowered> receive(llvm::ArrayRef<Form> of,
                               mlir::ValueRange &tensors) const;

  TensorBuilder &b;
  int64_t numOuterSymbols;
  std::vector<Form> forms;
  bool changed = false;
};

} // namespace kiln::lowering
