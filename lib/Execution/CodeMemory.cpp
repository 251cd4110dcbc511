#include "lib/Execution/CodeMemory.h"

#include "llvm/ExecutionEngine/JITLink/JITLink.h"
#include "llvm/ExecutionEngine/Orc/MapperJITLinkMemoryManager.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace llvm::orc;

namespace kiln::execution {
namespace {

constexpr size_t kSlabBytes = 64 << 20;

/// The kernel splits a mapping wherever its protection changes. So code,
/// constants and free pages all have this one, except while they are filled.
constexpr int kAtRest = PROT_READ | PROT_EXEC;

Error protect(void *start, size_t bytes, int protection) {
  return mprotect(start, bytes, protection)
             ? errorCodeToError(errnoAsErrorCode())
             : Error::success();
}

class SlabMapper final : public MemoryMapper {
public:
  unsigned getPageSize() override { return getpagesize(); }

  void reserve(size_t bytes, OnReservedFunction done) override {
    void *slab = mmap(nullptr, bytes, kAtRest,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (slab == MAP_FAILED)
      return done(errorCodeToError(errnoAsErrorCode()));
    done(ExecutorAddrRange(ExecutorAddr::fromPtr(slab), bytes));
  }

  char *prepare(jitlink::LinkGraph &graph, ExecutorAddr,
                size_t bytes) override {
    MutableArrayRef<char> draft = graph.allocateBuffer(bytes);
    llvm::fill(draft, 0);
    return draft.data();
  }

  void initialize(AllocInfo &object, OnInitializedFunction done) override {
    if (!object.Actions.empty())
      return done(createStringError("an object file asks to be registered"));
    size_t end = 0;
    for (const AllocInfo::SegInfo &segment : object.Segments) {
      if (Error error = fill(object.MappingBase, segment))
        return done(std::move(error));
      end = std::max<size_t>(end, segment.Offset + sizeOf(segment));
    }
    {
      std::lock_guard lock(mutex);
      sizes[object.MappingBase] = end;
    }
    done(object.MappingBase);
  }

  void deinitialize(ArrayRef<ExecutorAddr> objects,
                    OnDeinitializedFunction done) override {
    Error errors = Error::success();
    for (ExecutorAddr object : objects) {
      size_t bytes = takeSize(object);
      madvise(object.toPtr<void *>(), bytes, MADV_DONTNEED);
      errors = joinErrors(std::move(errors),
                          protect(object.toPtr<void *>(), bytes, kAtRest));
    }
    done(std::move(errors));
  }

  /// Slabs are kept for reuse. Their free pages take no memory.
  void release(ArrayRef<ExecutorAddr>, OnReleasedFunction done) override {
    done(Error::success());
  }

private:
  static size_t sizeOf(const AllocInfo::SegInfo &segment) {
    return segment.ContentSize + segment.ZeroFillSize;
  }

  static Error fill(ExecutorAddr base, const AllocInfo::SegInfo &segment) {
    char *start = (base + segment.Offset).toPtr<char *>();
    if (Error error = protect(start, sizeOf(segment), PROT_READ | PROT_WRITE))
      return error;
    std::memcpy(start, segment.WorkingMem, segment.ContentSize);
    std::memset(start + segment.ContentSize, 0, segment.ZeroFillSize);
    if ((segment.AG.getMemProt() & MemProt::Write) != MemProt::None)
      return Error::success();
    sys::Memory::InvalidateInstructionCache(start, sizeOf(segment));
    return protect(start, sizeOf(segment), kAtRest);
  }

  size_t takeSize(ExecutorAddr object) {
    std::lock_guard lock(mutex);
    size_t bytes = sizes.lookup(object);
    sizes.erase(object);
    return bytes;
  }

  std::mutex mutex;
  DenseMap<ExecutorAddr, size_t> sizes;
};

} // namespace

jitlink::JITLinkMemoryManager &codeMemory() {
  // It is never destroyed, since globals may hold code.
  static auto &memory = *new MapperJITLinkMemoryManager(
      kSlabBytes, std::make_unique<SlabMapper>());
  return memory;
}

} // namespace kiln::execution
