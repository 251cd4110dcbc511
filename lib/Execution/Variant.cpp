#include "lib/Execution/Variant.h"

#include "lib/Execution/Plan.h"

#include "llvm/ADT/STLExtras.h"

namespace kiln::execution {

bool Variant::admits(Arguments feeds, SymbolValues &symbols) const {
  symbols.resize_for_overwrite(guard.numSymbols);
  return guard.admits(feeds, symbols);
}

bool Variant::admitsState() const {
  return llvm::all_of(stateTests, [](const auto &test) { return test(); });
}

std::vector<Tensor> Variant::run(Arguments feeds, const SymbolValues &symbols,
                                 const runtime::RunContext &context) {
  llvm::SmallVector<const Tensor *, 16> arguments;
  for (const runtime::Guard::Argument &argument : guard.arguments)
    arguments.push_back(feeds[argument.feed]);
  std::vector<Tensor> results = executable.run(arguments, symbols, context);
  if (!rest)
    return results;
  return rest->run(
      llvm::to_vector(llvm::make_pointer_range(std::as_const(results))),
      context);
}

} // namespace kiln::execution
