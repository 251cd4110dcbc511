// The JSON in which Keras describes a model.

#pragma once

#include "kiln/Error.h"
#include "kiln/Tensor.h"

#include "llvm/Support/JSON.h"

namespace kiln::keras {

/// Parses JSON as Python writes it, with `NaN` and `Infinity`.
llvm::json::Value parseJson(std::string_view text);

/// A view of a value, which is null if it is absent. It sees through Keras's
/// wrappers of tuples, shapes and arrays. A value of the wrong kind throws
/// InvalidArgument, with its key.
class Config {
public:
  Config() = default;
  explicit Config(const llvm::json::Value &value, llvm::StringRef key = "");

  bool isNull() const { return !value || value->getAsNull(); }
  bool isList() const { return value && value->getAsArray(); }
  bool isObject() const { return value && value->getAsObject(); }
  bool isText() const { return value && value->getAsString(); }
  bool isFlag() const { return value && value->getAsBoolean(); }
  bool isNumber() const { return value && value->getAsNumber(); }
  explicit operator bool() const { return !isNull(); }

  /// `name` must outlive the result.
  Config operator[](llvm::StringRef name) const;
  Config at(size_t index) const;
  /// This, or `other` if this is null.
  Config operator||(const Config &other) const {
    return isNull() ? other : *this;
  }
  /// An object's, sorted, which is the order in which Keras flattens one.
  std::vector<llvm::StringRef> keys() const;
  /// A list's items, or an object's values.
  std::vector<Config> items() const;

  bool flag(bool otherwise = false) const;
  int64_t integer(std::optional<int64_t> otherwise = {}) const;
  double number(std::optional<double> otherwise = {}) const;
  std::string text(std::optional<llvm::StringRef> otherwise = {}) const;
  DType dtype() const;
  /// A list of integers, or just one. A null item is -1.
  Shape integers() const;
  /// Exactly `count` positive ones. One stands for all, and null for ones.
  Shape sizes(size_t count) const;
  /// A number, or nested lists of them: bool, int64 or float64.
  Tensor tensor() const;
  std::string json() const;

  /// "its 'KEY' is VALUE, " and then `problem`.
  Error error(const std::string &problem,
              Code code = Code::InvalidArgument) const;
  Error unsupported() const {
    return error("which is not supported", Code::Unimplemented);
  }

private:
  const llvm::json::Value *value = nullptr;
  llvm::StringRef key;
};

} // namespace kiln::keras
