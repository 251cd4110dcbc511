// Object files never refer to each other, so JITLink alone is enough. An ORC
// session around it would take longer to set up than the linking does.

#include "lib/Execution/Linker.h"

#include "kiln/Error.h"
#include "lib/Execution/CodeMemory.h"

#include "llvm/ExecutionEngine/JITLink/JITLink.h"

#include <dlfcn.h>

using namespace llvm::jitlink;

namespace kiln::execution {
namespace {

using Allocation = JITLinkMemoryManager::FinalizedAlloc;

/// Every step of the link is done before `jitlink::link` returns.
class Linking final : public JITLinkContext {
public:
  Linking(const Addresses &imports, LinkedCode &code, std::string &failure)
      : JITLinkContext(nullptr), imports(imports), code(code),
        failure(failure) {}

  JITLinkMemoryManager &getMemoryManager() override { return codeMemory(); }

  void notifyFailed(llvm::Error error) override {
    failure = llvm::toString(std::move(error));
  }

  void lookup(const LookupMap &symbols,
              std::unique_ptr<JITLinkAsyncLookupContinuation> next) override {
    AsyncLookupResult found;
    for (const auto &[symbol, flags] : symbols) {
      std::string name = (*symbol).str();
      auto given = imports.find(name);
      void *address = given != imports.end()
                          ? given->second
                          : dlsym(RTLD_DEFAULT, name.c_str());
      if (!address)
        return next->run(llvm::createStringError("nothing defines " + name));
      found[symbol] = {llvm::orc::ExecutorAddr::fromPtr(address),
                       llvm::JITSymbolFlags::Exported};
    }
    next->run(std::move(found));
  }

  llvm::Error notifyResolved(LinkGraph &graph) override {
    for (Symbol *symbol : graph.defined_symbols())
      if (symbol->hasName() && symbol->getScope() != Scope::Local)
        code.symbols.emplace(*symbol->getName(),
                             symbol->getAddress().toPtr<void *>());
    return llvm::Error::success();
  }

  void notifyFinalized(Allocation allocation) override {
    code.memory = {
        new Allocation(std::move(allocation)), [](Allocation *owned) {
          llvm::consumeError(codeMemory().deallocate(std::move(*owned)));
          delete owned;
        }};
  }

private:
  const Addresses &imports;
  LinkedCode &code;
  std::string &failure;
};

} // namespace

LinkedCode link(std::string_view object, const Addresses &imports) {
  LinkedCode code;
  std::string failure;
  // The reader of ELF needs aligned bytes.
  auto bytes = llvm::MemoryBuffer::getMemBufferCopy(object);
  auto names = std::make_shared<llvm::orc::SymbolStringPool>();
  if (auto graph = createLinkGraphFromObject(*bytes, names))
    llvm::jitlink::link(std::move(*graph),
                        std::make_unique<Linking>(imports, code, failure));
  else
    failure = llvm::toString(graph.takeError());
  if (!code.memory)
    throw Error(Code::Internal, "cannot load compiled code: " + failure);
  return code;
}

} // namespace kiln::execution
