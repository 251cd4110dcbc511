#include "lib/Api/C/Devices.h"

#include "lib/Api/C/Status.h"
#include "runtime/DeviceName.h"
#include "runtime/Memory.h"
#include "tensorflow/c/c_api.h"

#include <random>

using namespace kiln;
using namespace kiln::c;

namespace {

const std::string &nameAt(const TF_DeviceList *list, int index) {
  if (!list)
    refuse("the list of devices is null");
  return list->names[checkIndex(index, list->names.size(), "device",
                                Code::InvalidArgument)];
}

} // namespace

int c::countCpus(const proto::ConfigProto &config) {
  constexpr int kMaxCpus = 1024;
  auto found = config.device_count().find("CPU");
  return found == config.device_count().end()
             ? 1
             : std::clamp(found->second, 1, kMaxCpus);
}

std::string c::spellOut(const std::string &request) {
  std::ignore = runtime::DeviceRequest(request);
  std::string name;
  for (llvm::StringRef part : llvm::split(request, '/'))
    if (part.starts_with_insensitive("cpu:") ||
        part.starts_with_insensitive("gpu:"))
      name += "/device:" + part.upper();
    else if (!part.empty())
      name += "/" + part.str();
  return name;
}

TF_DeviceList::TF_DeviceList(std::vector<std::string> real,
                             const proto::ConfigProto &config)
    : numCpus(countCpus(config)), names(std::move(real)) {
  std::string stem = llvm::StringRef(names.front()).drop_back().str();
  for (int number = 1; number < numCpus; ++number)
    names.insert(names.begin() + number, stem + std::to_string(number));
}

std::pair<int, std::string>
TF_DeviceList::resolve(const std::string &request) const {
  auto [stem, suffix] = llvm::StringRef(request).rsplit(':');
  int number = 0;
  if (!stem.ends_with("/device:CPU") || suffix.getAsInteger(10, number) ||
      number >= numCpus)
    return {0, request};
  return {number, stem.str() + ":0"};
}

void TF_DeleteDeviceList(TF_DeviceList *list) { delete list; }
int TF_DeviceListCount(const TF_DeviceList *list) { return list->names.size(); }

const char *TF_DeviceListName(const TF_DeviceList *list, int index,
                              TF_Status *status) {
  return guard(status, [&] { return nameAt(list, index).c_str(); });
}

const char *TF_DeviceListType(const TF_DeviceList *list, int index,
                              TF_Status *status) {
  return guard(status, [&] { return deviceTypeOf(nameAt(list, index)); });
}

/// The memory of a GPU is not known here, and counts as zero.
int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index,
                                 TF_Status *status) {
  return guard(
      status,
      [&]() -> int64_t {
        return deviceTypeOf(nameAt(list, index)) == std::string_view("CPU")
                   ? runtime::memoryLimit()
                   : 0;
      },
      -1);
}

/// It tells a device from that of an earlier process.
uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index,
                                  TF_Status *status) {
  return guard(status, [&] {
    static const uint64_t process = std::random_device()();
    return (std::hash<std::string>()(nameAt(list, index)) ^ process << 1) | 1;
  });
}
