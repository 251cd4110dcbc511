// The C interface. No exception leaves it.

#include "kiln/compiled.h"
#include "lib/Execution/Compiled/Model.h"
#include "lib/Model/Formats/FileError.h"

#include <utility>

using namespace kiln;

struct KilnError : Error {
  explicit KilnError(const Error &error) : Error(error) {}
};

struct KilnOptions : compiled::Model::Options {};

struct KilnModel : compiled::Model {
  using Model::Model;
};

struct KilnResults {
  std::vector<Tensor> tensors;
  /// For each tensor, its strings if it has any.
  std::vector<std::vector<KilnString>> strings;
};

namespace {

/// Reporting this one needs no memory.
KilnError outOfMemory({Code::ResourceExhausted, "out of memory"});

template <typename Action> KilnError *attempt(Action action) {
  try {
    try {
      action();
      return nullptr;
    } catch (const Error &error) {
      return new KilnError(error);
    } catch (const std::bad_alloc &) {
      return &outOfMemory;
    } catch (const std::exception &error) {
      return new KilnError({Code::Internal, error.what()});
    }
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  }
}

void expectGiven(const void *pointer, const char *name) {
  if (!pointer)
    throw Error(Code::InvalidArgument, std::string(name) + " is null");
}

KilnTensor view(DType dtype, const Shape &shape, const void *data) {
  return {static_cast<KilnDType>(dtype), shape.size(), shape.data(), data};
}

const TensorSpec *inputAt(const KilnModel *model, size_t index) {
  const auto &inputs = model->describe().inputs;
  return index < inputs.size() ? &inputs[index].spec : nullptr;
}

const TensorSpec *outputAt(const KilnModel *model, size_t index) {
  const auto &outputs = model->describe().outputs;
  return index < outputs.size() ? &outputs[index] : nullptr;
}

const char *nameIn(const TensorSpec *spec) {
  return spec ? spec->name.c_str() : nullptr;
}

KilnTensor typeIn(const TensorSpec *spec) {
  return spec ? view(*spec->dtype, *spec->shape, nullptr) : KilnTensor{};
}

/// Copies the caller's memory, unless the caller `lends` it.
Tensor toTensor(const KilnTensor &given, bool lends) {
  std::optional<DType> dtype = dtypeFromNumber(given.dtype);
  if (!dtype)
    throw Error(Code::InvalidArgument, "its dtype is not a KilnDType");
  if (given.rank)
    expectGiven(given.shape, "its shape");
  Shape shape(given.shape, given.shape + given.rank);
  if (!elementCount(shape))
    return {*dtype, shape};
  expectGiven(given.data, "its data");
  if (dtype == DType::String) {
    Tensor tensor(*dtype, shape);
    const auto *next = static_cast<const KilnString *>(given.data);
    for (std::string &text : tensor.mutableValues<std::string>()) {
      text.assign(next->data, next->size);
      ++next;
    }
    return tensor;
  }
  Tensor tensor =
      Tensor::wrap(*dtype, shape, {given.data, [](const void *) {}});
  if (!lends)
    tensor.mutableData();
  return tensor;
}

std::unique_ptr<KilnResults> run(KilnModel &model,
                                 std::span<const KilnTensor> inputs) {
  const compiled::Manifest &manifest = model.describe();
  if (inputs.size() != manifest.inputs.size())
    throw Error(Code::InvalidArgument,
                "the model takes " + std::to_string(manifest.inputs.size()) +
                    " inputs, not " + std::to_string(inputs.size()));
  bool lends = !manifest.keepsInputs;
  std::vector<std::pair<std::string, Tensor>> feeds;
  for (const KilnTensor &input : inputs) {
    const std::string &name = manifest.inputs[feeds.size()].spec.name;
    try {
      feeds.emplace_back(name, toTensor(input, lends));
    } catch (const Error &error) {
      throw formats::locate("input '" + name + "'", error);
    }
  }
  auto results = std::make_unique<KilnResults>(KilnResults{model.run(feeds)});
  for (Tensor &tensor : results->tensors) {
    if (lends && std::ranges::count(inputs, tensor.data(), &KilnTensor::data))
      tensor.mutableData();
    std::vector<KilnString> &views = results->strings.emplace_back();
    if (tensor.dtype() == DType::String)
      for (const std::string &text : tensor.values<std::string>())
        views.push_back({text.c_str(), text.size()});
  }
  return results;
}

} // namespace

int kiln_error_code(const KilnError *error) {
  return static_cast<int>(error->code());
}

const char *kiln_error_message(const KilnError *error) { return error->what(); }

void kiln_error_free(KilnError *error) {
  if (error != &outOfMemory)
    delete error;
}

KilnOptions *kiln_options_new() { return new (std::nothrow) KilnOptions; }

void kiln_options_set_threads(KilnOptions *options, int threads) {
  options->threads = threads;
}

void kiln_options_set_timeout(KilnOptions *options, double seconds) {
  options->timeout = std::chrono::duration<double>(seconds);
}

KilnError *kiln_options_allow_read(KilnOptions *options, const char *folder) {
  return attempt([&] {
    expectGiven(folder, "the folder");
    options->allowRead.emplace_back(folder);
  });
}

KilnError *kiln_options_allow_write(KilnOptions *options, const char *folder) {
  return attempt([&] {
    expectGiven(folder, "the folder");
    options->allowWrite.emplace_back(folder);
  });
}

void kiln_options_free(KilnOptions *options) { delete options; }

KilnError *kiln_model_open(const char *folder, const KilnOptions *options,
                           KilnModel **model) {
  return attempt([&] {
    expectGiven(model, "the place for the model");
    *model = nullptr;
    expectGiven(folder, "the folder");
    *model = new KilnModel(folder, options ? *options : KilnOptions());
  });
}

void kiln_model_close(KilnModel *model) { delete model; }

size_t kiln_model_input_count(const KilnModel *model) {
  return model->describe().inputs.size();
}

const char *kiln_model_input_name(const KilnModel *model, size_t index) {
  return nameIn(inputAt(model, index));
}

KilnTensor kiln_model_input_type(const KilnModel *model, size_t index) {
  return typeIn(inputAt(model, index));
}

size_t kiln_model_output_count(const KilnModel *model) {
  return model->describe().outputs.size();
}

const char *kiln_model_output_name(const KilnModel *model, size_t index) {
  return nameIn(outputAt(model, index));
}

KilnTensor kiln_model_output_type(const KilnModel *model, size_t index) {
  return typeIn(outputAt(model, index));
}

KilnError *kiln_model_run(KilnModel *model, const KilnTensor *inputs,
                          size_t count, KilnResults **results) {
  return attempt([&] {
    expectGiven(results, "the place for the results");
    *results = nullptr;
    expectGiven(model, "the model");
    if (count)
      expectGiven(inputs, "the list of inputs");
    *results = run(*model, {inputs, count}).release();
  });
}

KilnTensor kiln_results_get(const KilnResults *results, size_t index) {
  if (index >= results->tensors.size())
    return {};
  const Tensor &tensor = results->tensors[index];
  return view(tensor.dtype(), tensor.shape(),
              tensor.dtype() == DType::String ? results->strings[index].data()
                                              : tensor.data());
}

void kiln_results_free(KilnResults *results) { delete results; }
