#include "lib/Api/C/Config.h"

#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/Devices.h"
#include "lib/Model/Formats/Unicode.h"
#include "tensorflow/c/c_api_experimental.h"

using namespace kiln;
using namespace kiln::c;

namespace {

/// A program for TensorFlow has no way to allow folders, so its user does.
std::vector<std::string> foldersIn(const char *variable) {
  std::vector<std::string> folders;
  for (llvm::StringRef folder : llvm::split(std::getenv(variable), ':'))
    if (!folder.empty())
      folders.push_back(folder.str());
  return folders;
}

} // namespace

SessionOptions c::toOptions(const proto::ConfigProto &config) {
  auto gpus = config.device_count().find("GPU");
  SessionOptions options{
      .threads = std::max(config.intra_op_parallelism_threads(), 0),
      .timeout = toTimeout(config.operation_timeout_in_ms()),
      .allowRead = foldersIn("TFKILN_ALLOW_READ"),
      .allowWrite = foldersIn("TFKILN_ALLOW_WRITE"),
      .device = gpus != config.device_count().end() && gpus->second == 0
                    ? DeviceChoice::Cpu
                    : DeviceChoice::Default,
      // That puts the nodes of every CPU device on the CPU.
      .allowSoftPlacement =
          config.allow_soft_placement() || countCpus(config) > 1,
      .checksFeedShapes = false};
  if (config.log_device_placement())
    options.logPlacement = [](const std::string &line) {
      std::fputs((formats::printable(line) + "\n").c_str(), stderr);
    };
  return options;
}

TF_SessionOptions *TF_NewSessionOptions() { return new TF_SessionOptions; }
void TF_DeleteSessionOptions(TF_SessionOptions *options) { delete options; }

void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t length,
                  TF_Status *status) {
  guard(status,
        [&] { options->config = parse<proto::ConfigProto>(proto, length); });
}

void TF_SetTarget(TF_SessionOptions *options, const char *target) {
  options->target = target;
}

void TF_EnableXLACompilation(TF_SessionOptions *, unsigned char) {}

TF_Buffer *TF_CreateConfig(unsigned char, unsigned char, unsigned int numCpus) {
  proto::ConfigProto config;
  (*config.mutable_device_count())["CPU"] = static_cast<int32_t>(numCpus);
  return newBuffer(config);
}

TF_Buffer *TF_CreateRunOptions(unsigned char traces) {
  constexpr int kFullTrace = 3;
  proto::RunOptions options;
  options.set_trace_level(traces ? kFullTrace : 0);
  return newBuffer(options);
}
