#include "lib/Compiler/Codegen/Gpu/Libdevice.h"

#include "llvm/Support/MemoryBuffer.h"

#ifdef KILN_LIBDEVICE
asm(".pushsection .rodata\n"
    ".balign 4\n"
    "kilnLibdevice: .incbin \"" KILN_LIBDEVICE "\"\n"
    "kilnLibdeviceEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char kilnLibdevice,
    kilnLibdeviceEnd;
#endif

namespace kiln::codegen::gpu {

llvm::StringRef libdevice() {
#ifdef KILN_LIBDEVICE
  return {&kilnLibdevice, reinterpret_cast<uintptr_t>(&kilnLibdeviceEnd) -
                              reinterpret_cast<uintptr_t>(&kilnLibdevice)};
#else
  static const auto file = []() -> std::unique_ptr<llvm::MemoryBuffer> {
    const char *chosen = std::getenv("CUDA_HOME");
    for (const char *home :
         chosen ? std::vector{chosen}
                : std::vector{"/usr/local/cuda", "/usr/lib/cuda", "/opt/cuda"})
      if (auto found = llvm::MemoryBuffer::getFile(
              home + llvm::Twine("/nvvm/libdevice/libdevice.10.bc")))
        return std::move(*found);
    return nullptr;
  }();
  return file ? file->getBuffer() : "";
#endif
}

} // namespace kiln::codegen::gpu
