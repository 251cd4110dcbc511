#include "test/unit/Gradients/Case.h"

#include "kiln/TensorFiles.h"

#include <fstream>
#include <numeric>
#include <random>
#include <sstream>

namespace kiln::gradients {
namespace {

std::vector<std::string> split(const std::string &text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);)
    if (!part.empty())
      parts.push_back(part);
  return parts;
}

Shape parseIntegers(const std::string &text) {
  Tensor tensor = convertInput(parseTensor(text), DType::Int64);
  return {tensor.values<int64_t>().begin(), tensor.values<int64_t>().end()};
}

AttrValue parseAttribute(const std::string &name, const std::string &text) {
  if (name == "shape")
    return PartialShape(parseIntegers(text));
  if (text == "true" || text == "false")
    return text == "true";
  if (text.starts_with('[') && text.find('.') != std::string::npos) {
    Tensor tensor = convertInput(parseTensor(text), DType::Float32);
    return std::vector(tensor.values<float>().begin(),
                       tensor.values<float>().end());
  }
  if (text.starts_with('['))
    return parseIntegers(text);
  if (std::optional<DType> dtype = dtypeNamed(text))
    return *dtype;
  if (text.find_first_not_of("-0123456789") == std::string::npos)
    return int64_t{std::stoll(text)};
  return std::isdigit(text.front()) ? AttrValue(std::stof(text)) : text;
}

Tensor generate(const std::string &kind, const Shape &shape, unsigned seed) {
  DType dtype = kind == "complex"      ? DType::Complex128
                : kind.ends_with("32") ? DType::Float32
                                       : DType::Float64;
  std::vector<double> numbers = numbersOf(randomTensor(dtype, shape, seed));
  if (kind.starts_with("positive") || kind == "large" || kind == "simplex")
    for (double &number : numbers)
      number = std::abs(number) + (kind == "large");
  if (kind == "simplex")
    for (auto row = numbers.begin(); row != numbers.end();
         row += shape.back()) {
      double total = std::accumulate(row, row + shape.back(), 0.0);
      std::for_each_n(row, shape.back(), [&](double &x) { x /= total; });
    }
  return fromNumbers(dtype, shape, numbers);
}

bool isInexact(std::optional<DType> dtype) {
  return dtype == DType::Float32 || dtype == DType::Float64 ||
         dtype == DType::Complex128;
}

} // namespace

Case::Case(const std::string &line) : line(line) {
  size_t arrow = line.find(" -> ");
  std::vector<std::string> words = split(line.substr(0, arrow), ' ');
  if (arrow != std::string::npos)
    expected = split(line.substr(arrow + 4), ' ');
  type = words.front();
  for (const std::string &word : std::span(words).subspan(1)) {
    size_t equals = word.find('=');
    if (word == "@once")
      isFirstOrder = true;
    else if (word == "@sized")
      needsSizes = secondNeedsSizes = true;
    else if (word == "@sized-second")
      secondNeedsSizes = true;
    else if (word.starts_with("@outputs="))
      outputs = parseIntegers(word.substr(equals + 1));
    else if (std::string name = word.substr(0, equals); name != word)
      attrs.emplace(name, parseAttribute(name, word.substr(equals + 1)));
    else
      addInput(word);
  }
}

void Case::addInput(const std::string &word) {
  std::vector<bool> &list = inputs.emplace_back();
  for (const std::string &item : split(word, '+')) {
    size_t colon = item.find(':'), bracket = item.find('['),
           before = point.size();
    takesVariable |= item.starts_with("variable");
    takesList |= item.starts_with("list");
    if (colon != std::string::npos)
      constants.push_back(
          convertInput(parseTensor(item.substr(colon + 1)),
                       dtypeNamed(item.substr(0, colon)).value()));
    else if (bracket != 0 && bracket != std::string::npos)
      point.push_back(generate(item.substr(0, bracket),
                               parseIntegers(item.substr(bracket)),
                               point.size()));
    else if (Tensor given = parseTensor(item); given.dtype() == DType::Int64)
      constants.push_back(convertInput(given, DType::Int32));
    else
      (given.dtype() == DType::Float64 ? point : constants).push_back(given);
    list.push_back(point.size() > before);
  }
}

Outputs Case::apply(const Outputs &watched, const Outputs &fixed) const {
  OperationBuilder builder = EagerSession::getDefault().opBuilder(type);
  Ops ops(EagerSession::getDefault());
  auto nextWatched = watched.begin(), nextFixed = fixed.begin();
  for (const std::vector<bool> &list : inputs) {
    Outputs tensors;
    for (bool isWatched : list)
      tensors.push_back(*(isWatched ? nextWatched : nextFixed)++);
    if (takesList && &list == &inputs.front())
      tensors = {ops.TensorListFromTensor(tensors.front(), -1)};
    builder.addInputList(tensors);
  }
  for (const auto &[name, value] : attrs)
    builder.setAttr(name, value);
  Operation op = builder.build();
  Outputs results;
  for (int i = 0; i < op.numOutputs(); ++i)
    if (!op.output(i).dtype())
      results.push_back(ops.TensorListStack(op.output(i), -1, DType::Float64));
    else if (outputs.empty() ? isInexact(op.output(i).dtype())
                             : std::ranges::count(outputs, i) != 0)
      results.push_back(op.output(i));
  return results;
}

std::vector<Case> readCases(const std::string &name) {
  std::ifstream file("test/unit/Gradients/" + name);
  if (!file)
    throw Error(Code::NotFound, "run this from the root of the source tree");
  std::vector<Case> cases;
  for (std::string line; std::getline(file, line);)
    if (!line.empty() && !line.starts_with('#'))
      cases.emplace_back(line);
  return cases;
}

std::vector<double> numbersOf(const Tensor &tensor) {
  Tensor wide = tensor.dtype() == DType::Complex128
                    ? tensor
                    : convertInput(tensor, DType::Float64);
  const auto *first = static_cast<const double *>(wide.data());
  return {first,
          first + wide.size() * (wide.dtype() == DType::Complex128 ? 2 : 1)};
}

Tensor fromNumbers(DType dtype, const Shape &shape,
                   const std::vector<double> &numbers) {
  if (dtype != DType::Complex128)
    return convertInput(Tensor::of(shape, numbers), dtype);
  Tensor tensor(dtype, shape);
  std::ranges::copy(numbers, static_cast<double *>(tensor.mutableData()));
  return tensor;
}

Tensor randomTensor(DType dtype, const Shape &shape, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> numbers = numbersOf(Tensor(dtype, shape));
  for (double &number : numbers) {
    number = 0.1 + 0.8 * std::ldexp(random(), -32);
    number *= random() % 2 ? 1 : -1;
  }
  return fromNumbers(dtype, shape, numbers);
}

} // namespace kiln::gradients
