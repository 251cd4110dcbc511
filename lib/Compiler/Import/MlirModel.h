#pragma once

#include "lib/Model/Model.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace kiln::import {

/// The model in a module's text. `@main` is what runs, each `tf.InitialValue`
/// gives a variable its value, and each inner module that is marked
/// `tf.initializer` runs once at first.
class MlirModel final : public model::Model {
public:
  /// If `checkpoint` is not empty, the variables' values come from there.
  MlirModel(std::string path, std::string source, std::string checkpoint = "");

  const std::vector<TensorSpec> &inputs() const override { return arguments; }
  const std::vector<TensorSpec> &outputs() const override { return results; }
  TensorSpec describeInput(const std::string &name) const override {
    return arguments[find(name, arguments, "input")];
  }
  model::Fingerprint fingerprint(const model::Request &request) const override;
  void restore(runtime::ResourceManager &resources) const override;
  std::vector<model::Initializer> initializers() const override;
  std::vector<model::SavedVariable> variables() const override { return saved; }
  std::vector<formats::CheckpointEntry>
  snapshot(runtime::ResourceManager &resources) const override;

  /// The whole module.
  mlir::OwningOpRef<mlir::ModuleOp> parse(mlir::MLIRContext &context) const;
  /// As `importRequest`.
  mlir::OwningOpRef<mlir::ModuleOp> import(const model::Request &request,
                                           mlir::MLIRContext &context) const;

private:
  void declare(std::vector<TensorSpec> &specs, std::string name,
               mlir::Type type);
  size_t find(const std::string &name, llvm::ArrayRef<TensorSpec> specs,
              llvm::StringRef what) const;
  void selectResults(mlir::func::FuncOp entry,
                     llvm::ArrayRef<std::string> fetches) const;
  void selectArguments(mlir::func::FuncOp entry,
                       llvm::ArrayRef<TensorSpec> feeds) const;

  std::string path, source, checkpoint;
  std::vector<TensorSpec> arguments, results;
  std::vector<model::SavedVariable> saved;
  /// For each of `saved`.
  std::vector<Tensor> initialValues;
  size_t numInitializers = 0;
};

} // namespace kiln::import
