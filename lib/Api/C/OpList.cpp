#include "kiln/UserOps.h"
#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/Schema.h"
#include "tensorflow/c/c_api.h"

using namespace kiln;
using namespace kiln::c;

struct TF_Library {
  std::unique_ptr<TF_Buffer, decltype(&TF_DeleteBuffer)> ops;
};

TF_Buffer *TF_GetAllOpList() {
  return guard(nullptr, [] {
    proto::OpList list;
    for (const tf::OpDef *def : tf::allOpDefs())
      *list.add_op() = *findSchema(def->name);
    return newBuffer(list);
  });
}

TF_Library *TF_LoadLibrary(const char *path, TF_Status *status) {
  return guard(status, [&] {
    proto::OpList list;
    for (const std::string &name : loadOpLibrary(path))
      *list.add_op() = *findSchema(name);
    return new TF_Library{{newBuffer(list), TF_DeleteBuffer}};
  });
}

TF_Buffer TF_GetOpList(TF_Library *library) { return *library->ops; }
void TF_DeleteLibraryHandle(TF_Library *library) { delete library; }
