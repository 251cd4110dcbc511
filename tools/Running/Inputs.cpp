#include "tools/Running/Inputs.h"

#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/Elements.h"
#include "lib/Model/Formats/InputFile.h"
#include "lib/Model/Formats/InputNames.h"
#include "lib/Model/Formats/RawTensor.h"

#include <filesystem>
#include <random>

namespace kiln::tools {
namespace {

using formats::forInput;

/// Reads a file or parses a literal. A file called "1" does not hide the
/// number.
Tensor readValue(const std::string &value) {
  try {
    return parseTensor(value);
  } catch (const Error &) {
    std::error_code ignored;
    if (!value.ends_with(".npy") && !std::filesystem::exists(value, ignored))
      throw;
  }
  return readNpy(value);
}

/// Reals are in [0, 1). Integers are 0 or 1, so that they can serve as indices.
template <typename T> T randomElement(std::mt19937 &generator) {
  double fraction = std::ldexp(generator() >> 8, -24);
  if constexpr (formats::Real<T>)
    return formats::fromDouble<T>(fraction);
  else if constexpr (formats::Complex<T>)
    return T(fraction);
  else if constexpr (std::integral<T>)
    return static_cast<T>(fraction < 0.5);
  else
    return {};
}

/// An unknown size is taken to be one.
Tensor randomTensor(DType dtype, Shape shape, std::mt19937 &generator) {
  std::ranges::replace(shape, -1, 1);
  formats::expectFitsInMemory(elementCount(shape), sizeOf(dtype));
  Tensor tensor(dtype, std::move(shape));
  formats::visitDType(dtype, [&]<typename T>() {
    for (T &element : tensor.mutableValues<T>())
      element = randomElement<T>(generator);
  });
  return tensor;
}

/// An input of unknown rank is left out, for the session to ask for if need be.
void addRandomFeeds(const std::vector<TensorSpec> &inputs, Feeds &feeds) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must be repeatable.
  std::mt19937 generator(1);
  for (const TensorSpec &input : inputs) {
    bool isGiven = std::ranges::any_of(feeds, [&](const auto &feed) {
      return formats::namesSameTensor(feed.first, input.name);
    });
    if (!isGiven && input.shape)
      feeds.emplace_back(input.name, forInput(input.name, [&] {
                           return randomTensor(*input.dtype, *input.shape,
                                               generator);
                         }));
  }
}

using Describe = std::function<std::optional<TensorSpec>(const std::string &)>;

/// A string for each file, along the first of `rank` axes. One file is a scalar
/// if the rank is zero.
Tensor readStrings(const std::vector<std::string> &paths, size_t rank) {
  Shape shape(std::max<size_t>(rank, paths.size() > 1), 1);
  if (!shape.empty())
    shape.front() = std::ssize(paths);
  Tensor strings(DType::String, shape);
  std::ranges::transform(paths, strings.mutableValues<std::string>().begin(),
                         [](const std::string &path) {
                           return std::string(formats::readFile(path).view);
                         });
  return strings;
}

Feeds readAssignments(const std::vector<std::string> &assignments,
                      const Describe &describe) {
  Feeds feeds;
  std::vector<std::pair<std::string, std::vector<std::string>>> batches;
  for (const std::string &input : assignments) {
    std::string name = input.substr(0, input.find('='));
    std::string value = input.substr(name.size() + 1);
    if (!value.starts_with('@')) {
      feeds.emplace_back(name,
                         forInput(name, [&] { return readValue(value); }));
      continue;
    }
    auto batch = std::ranges::find_if(batches, [&](const auto &each) {
      return formats::namesSameTensor(each.first, name);
    });
    if (batch == batches.end())
      batch = batches.insert(batch, {name, {}});
    batch->second.push_back(value.substr(1));
  }
  for (const auto &[name, paths] : batches) {
    std::optional<TensorSpec> spec = describe(name);
    size_t rank = spec && spec->shape ? spec->shape->size() : 0;
    feeds.emplace_back(
        name, forInput(name, [&] { return readStrings(paths, rank); }));
  }
  return feeds;
}

} // namespace

Feeds readAssignments(const std::vector<std::string> &assignments) {
  return readAssignments(assignments,
                         [](const std::string &) { return std::nullopt; });
}

Feeds gatherFeeds(const RunFlags &flags, const std::vector<TensorSpec> &inputs,
                  const Describe &describe) {
  Feeds feeds = readAssignments(flags.inputs, describe);
  if (!flags.inputsFile.empty())
    for (auto &feed : readNpz(flags.inputsFile))
      if (!std::ranges::count(feeds, feed.first, &Feeds::value_type::first))
        feeds.push_back(std::move(feed));
  std::erase_if(feeds, [&](const auto &feed) { return !describe(feed.first); });
  for (auto &[name, tensor] : feeds) {
    DType dtype = *describe(name)->dtype;
    tensor = forInput(name, [&] { return convertInput(tensor, dtype); });
  }
  if (flags.randomInputs)
    addRandomFeeds(inputs, feeds);
  return feeds;
}

} // namespace kiln::tools
