// A model's names appear only as identifiers that are made here, and in
// comments that they cannot end.

#include "lib/Api/Aot/Header.h"

#include "lib/Execution/Archive.h"
#include "lib/Model/Model.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace kiln::aot {
namespace {

constexpr size_t kMaxNameLength = 200;

/// With no `*`, a comment cannot end; nor can a trigraph or a backslash join
/// two lines, since a quote follows.
std::string forComment(llvm::StringRef name) {
  std::string text = "\"";
  for (char each : name.take_front(kMaxNameLength))
    text += llvm::isPrint(each) && !llvm::StringRef("*?\\\"").contains(each)
                ? std::string(1, each)
                : "\\x" + llvm::toHex(llvm::StringRef(&each, 1), true);
  return text + "\"";
}

/// An enumeration of the positions of some tensors.
std::string enumOf(const std::string &prefix,
                   llvm::ArrayRef<TensorSpec> specs) {
  llvm::StringSet<> taken{"COUNT"};
  std::string text = "enum {\n";
  for (const TensorSpec &spec : specs) {
    std::string stem =
        llvm::StringRef(spec.name).take_front(kMaxNameLength).upper();
    std::ranges::replace_if(stem, std::not_fn(llvm::isAlnum), '_');
    std::string word = stem;
    for (int copy = 2; !taken.insert(word).second; ++copy)
      word = stem + "_" + std::to_string(copy);
    text += "  /* " + forComment(spec.name) + ": " + model::describeType(spec) +
            " */\n  " + prefix + word + ",\n";
  }
  return text + "  " + prefix + "COUNT\n};";
}

} // namespace

bool isIdentifier(std::string_view name) {
  return !name.empty() && llvm::isAlpha(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

std::string headerFor(const compiled::Manifest &manifest,
                      const std::string &name) {
  constexpr const char *kTemplate =
      R"(/* Written by tf-compile, for a CPU with {2}{3}.
 *
 *   KilnModel *model;
 *   KilnError *error = kiln_model_open("path/to/this/folder", NULL, &model);
 *   KilnTensor inputs[{1}_INPUT_COUNT] = ...;  each is {{dtype, rank, shape, data}
 *   KilnResults *results;
 *   error = kiln_model_run(model, inputs, {1}_INPUT_COUNT, &results);
 *   KilnTensor first = kiln_results_get(results, 0);
 *   kiln_results_free(results);
 *   kiln_model_close(model);
 *
 * Build with:
 *
 *   cc main.c -I FOLDER -L FOLDER -lkiln-runtime -Wl,-rpath,FOLDER
 *
 * kiln/compiled.h describes each function. A size of ? may vary between runs.
 */

#ifndef TFKILN_COMPILED_{1}_H
#define TFKILN_COMPILED_{1}_H

#include "kiln/compiled.h"

#define {1}_FORMAT_VERSION {0}

/* The position of each input of kiln_model_run. */
{4}

/* The index of each output for kiln_results_get. */
{5}

#endif
)";
  std::string prefix = llvm::StringRef(name).upper();
  std::string gpu =
      manifest.gpu
          ? " and a GPU of sm_" + std::to_string(manifest.gpu) + " or later"
          : "";
  auto inputs = llvm::map_to_vector<4>(
      manifest.inputs, std::mem_fn(&compiled::Manifest::Input::spec));
  return llvm::formatv(kTemplate, archive::kFormatVersion, prefix, manifest.cpu,
                       gpu, enumOf(prefix + "_INPUT_", inputs),
                       enumOf(prefix + "_OUTPUT_", manifest.outputs));
}

} // namespace kiln::aot
