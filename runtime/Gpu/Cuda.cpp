#include "runtime/Gpu/Cuda.h"

#include "kiln/Error.h"

#include <dlfcn.h>
#include <optional>

namespace kiln::runtime::cuda {
namespace {

template <typename Function>
void bind(Function &entry, void *library, const char *name) {
  entry = reinterpret_cast<Function>(dlsym(library, name));
  if (!entry)
    throw Error(
        Code::Unavailable,
        std::string("there is no GPU: NVIDIA's driver is too old to have ") +
            name);
}

#define KILN_BIND(name, ...) bind(table.name, library, #name);

std::optional<Blas> openBlas() {
  for (const char *name :
       {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"})
    if (void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL)) {
      Blas table;
      KILN_BLAS_ENTRIES(KILN_BIND)
      return table;
    }
  return std::nullopt;
}

const Blas *loadBlas() {
  static const std::optional<Blas> blas = openBlas();
  return blas ? &*blas : nullptr;
}

void *openLibrary() { return dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL); }

Driver openDriver() {
  void *library = openLibrary();
  if (!library)
    throw Error(Code::Unavailable,
                std::string("there is no GPU: NVIDIA's driver is missing (") +
                    dlerror() + ")");
  Driver table{.blas = loadBlas};
  KILN_CUDA_ENTRIES(KILN_BIND)
  return table;
}

} // namespace

bool hasDriver() { return openLibrary() != nullptr; }

const Driver &loadDriver() {
  static const Driver driver = openDriver();
  return driver;
}

} // namespace kiln::runtime::cuda
