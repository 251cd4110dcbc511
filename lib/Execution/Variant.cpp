#include "lib/Execution/Variant.h"

#include "lib/Execution/Plan.h"

namespace kiln::session {
namespace {

constexpr int64_t kUnbound = -1;

bool bindShape(const Dims &pattern, const Shape &shape, SymbolValues &symbols) {
  return llvm::equal(pattern, shape, [&](const Dim &dim, int64_t size) {
    if (dim.isConstant())
      return dim.constant() == size;
    int64_t &value = symbols[dim.asAtom()->id];
    if (value == kUnbound)
      value = size;
    return value == size;
  });
}

bool areIdentical(const Tensor &a, const Tensor &b) {
  if (a.dtype() == DType::String)
    return a.shape() == b.shape() &&
           std::ranges::equal(a.values<std::string>(), b.values<std::string>());
  auto bytes = [](const Tensor &tensor) {
    return std::string_view(static_cast<const char *>(tensor.data()),
                            tensor.byteSize());
  };
  return a.shape() == b.shape() && bytes(a) == bytes(b);
}

} // namespace

bool Guard::admits(Arguments feeds, SymbolValues &symbols) const {
  symbols.assign(numSymbols, kUnbound);
  for (const auto &[feed, shape] : arguments)
    if (!bindShape(shape, feeds[feed]->shape(), symbols))
      return false;
  for (const auto &[feed, value] : constants)
    if (!areIdentical(value, runtime::toHost(*feeds[feed])))
      return false;
  return llvm::all_of(assumptions, [&](const Dim &zero) {
    return zero.evaluate(symbols) == 0;
  });
}

bool Guard::admitsState() const {
  return llvm::all_of(stateTests, [](const auto &test) { return test(); });
}

std::vector<Tensor> Variant::run(Arguments feeds, const SymbolValues &symbols,
                                 const runtime::RunContext &context) {
  llvm::SmallVector<const Tensor *, 16> arguments;
  for (const Guard::Argument &argument : guard.arguments)
    arguments.push_back(feeds[argument.feed]);
  std::vector<Tensor> results = executable.run(arguments, symbols, context);
  if (!rest)
    return results;
  return rest->run(
      llvm::to_vector(llvm::make_pointer_range(std::as_const(results))),
      context);
}

} // namespace kiln::session
