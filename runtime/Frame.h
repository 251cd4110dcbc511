#pragma once

#include "kiln/Error.h"
#include "runtime/BufferPool.h"
#include "runtime/Gpu/Launcher.h"
#include "runtime/RunContext.h"
#include "runtime/Shares.h"
#include "runtime/StringTable.h"

namespace kiln::runtime {

/// Calls compiled functions, and implements `KilnApi` for them. A frame serves
/// one run at a time, and keeps its memory for the next.
class Frame : KilnFrame {
public:
  explicit Frame(const Program &program)
      : KilnFrame{0}, program(program), launcher(program) {}

  /// Returns the function's results, or throws the error that stopped it.
  /// Its arguments are `feeds` and then `prepared`.
  std::vector<Tensor> call(KilnFunction function,
                           std::span<const Tensor *const> feeds,
                           std::span<KilnBuffer *const> prepared,
                           KilnBuffer *const *constants, const int64_t *dims,
                           const RunContext &context);

private:
  /// A variable, from a locking read until the write that follows it.
  struct Locked {
    Variable *variable;
    std::unique_lock<std::mutex> lock;
  };

  template <auto Method> struct Entry;
  static const KilnApi api;

  KilnBuffer *allocate(int64_t bytes);
  void retain(KilnBuffer *buffer);
  void release(KilnBuffer *buffer);
  KilnBuffer *makeUnique(KilnBuffer *buffer);
  KilnBuffer *reserve(KilnBuffer *buffer, int64_t bytes);
  void launch(int64_t site, void *const *buffers, const int64_t *dims,
              int64_t cycles, int64_t scratchBytes);
  void barrier(int64_t workers);
  void fail(int64_t code, const char *message, const int64_t *values);
  void poll();
  KilnBuffer *readVariable(int64_t index, const KilnTensorType *type,
                           int64_t flags);
  void writeVariable(int64_t index, KilnBuffer *buffer,
                     const KilnTensorType *type);
  void output(KilnBuffer *buffer, const KilnTensorType *type);

  void callHost(int64_t site, int64_t numInputs);
  KilnBuffer *hostResult(int64_t index, const KilnTensorType *type);

  KilnBuffer *allocateOnGpu(int64_t bytes);
  KilnBuffer *transfer(KilnBuffer *buffer, int64_t toGpu);
  void launchOnGpu(int64_t site, void *const *buffers, const int64_t *dims,
                   int64_t blocks, int64_t scratchBytes);
  void finishOnGpu();

  Tensor toTensor(KilnBuffer *buffer, const KilnTensorType &type) const;
  KilnBuffer *toBuffer(const Tensor &tensor, const KilnTensorType &type);
  Variable &variableAt(int64_t index);
  void store(Variable &variable, Buffer *buffer, Tensor value);
  void record(const Error &failure);
  void noteLaunch(int64_t site, const int64_t *dims, Clock::time_point start);

  const Program &program;
  const RunContext *context = nullptr;
  bool isPreparing = false;
  Launcher launcher;
  BufferPool pool;
  Shares shares;
  StringTable strings;
  std::vector<Buffer> fed;
  std::vector<KilnBuffer *> arguments;
  std::vector<Tensor> results;
  const HostCallSite *lastHostCall = nullptr;
  std::vector<Tensor> hostResults;
  /// The temporary variables, which last for one run, by index in the program.
  std::map<int64_t, Variable> temporaries;
  std::vector<Locked> locked;
  std::mutex errorMutex;
  std::optional<Error> error;
};

} // namespace kiln::runtime
