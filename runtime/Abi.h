// All that compiled code knows about the runtime. The code generator takes its
// offsets from these declarations.

#pragma once

#include <cstdint>

extern "C" {

/// One run of one function. `status` is zero until something fails.
struct KilnFrame {
  int32_t status;
};

/// A counted reference to memory. The frame drops what is left when it ends,
/// so a function that fails may simply return.
struct KilnBuffer {
  void *data;
};

/// The static part of a tensor's type, and room for its sizes.
struct KilnTensorType {
  int64_t dtype;
  int64_t rank;
  int64_t *sizes;
};

/// Flags of `readVariable`.
constexpr int64_t kKilnLock = 1, kKilnOnGpu = 2;

struct KilnApi;

/// What one thread is told about its share of a kernel.
struct KilnWorker {
  int64_t id;
  int64_t count;
  void *scratch;
  KilnFrame *frame;
  const KilnApi *api;
};

using KilnKernel = void (*)(void *const *buffers, const int64_t *dims,
                            const KilnWorker *worker);

using KilnFunction = void (*)(const KilnApi *api, KilnFrame *frame,
                              KilnBuffer *const *arguments,
                              KilnBuffer *const *constants,
                              const int64_t *dims);

/// No entry throws. One that fails sets the frame's status.
struct KilnApi {
  KilnBuffer *(*allocate)(KilnFrame *, int64_t bytes);
  void (*retain)(KilnFrame *, KilnBuffer *);
  void (*release)(KilnFrame *, KilnBuffer *);
  /// Trades a reference for the only reference to the same bytes, copying them
  /// if need be.
  KilnBuffer *(*makeUnique)(KilnFrame *, KilnBuffer *);

  /// Runs the kernel of launch site `site` to completion. `cycles` estimates
  /// its cost, and so decides how many workers share it.
  void (*launch)(KilnFrame *, int64_t site, void *const *buffers,
                 const int64_t *dims, int64_t cycles, int64_t scratchBytes);
  /// Waits until all the workers of the running kernel have called it.
  void (*barrier)(KilnFrame *, int64_t workers);

  /// Fails the run, unless it has failed. "{N}" in the message stands for
  /// `values[N]`, and "{{" for "{". Any worker may call it.
  void (*fail)(KilnFrame *, int64_t code, const char *message,
               const int64_t *values);
  /// Fails the run if it is cancelled or past its deadline.
  void (*poll)(KilnFrame *);

  /// A snapshot of a variable. A negative size in `type` matches any size and
  /// is replaced by it. With `kKilnLock`, the variable stays locked until
  /// written, and `makeUnique` may hand over the variable's own memory. With
  /// `kKilnOnGpu`, the variable moves to the GPU, and so stays there between
  /// runs.
  KilnBuffer *(*readVariable)(KilnFrame *, int64_t variable,
                              const KilnTensorType *type, int64_t flags);
  void (*writeVariable)(KilnFrame *, int64_t variable, KilnBuffer *,
                        const KilnTensorType *);
  /// Appends a tensor to the function's results.
  void (*output)(KilnFrame *, KilnBuffer *, const KilnTensorType *);

  /// Makes host call `site` on the tensors that `output` has been given last,
  /// and takes those back.
  void (*callHost)(KilnFrame *, int64_t site, int64_t numInputs);
  /// A result of the last host call. `type` is as for `readVariable`.
  KilnBuffer *(*hostResult)(KilnFrame *, int64_t index,
                            const KilnTensorType *type);

  KilnBuffer *(*allocateOnGpu)(KilnFrame *, int64_t bytes);
  /// A new reference to the same bytes, on the GPU or on the host. They are
  /// copied unless they are there already.
  KilnBuffer *(*transfer)(KilnFrame *, KilnBuffer *, int64_t toGpu);
  /// Starts the GPU kernel of a launch site. `scratchBytes` are for all its
  /// blocks.
  void (*launchOnGpu)(KilnFrame *, int64_t site, void *const *buffers,
                      const int64_t *dims, int64_t blocks,
                      int64_t scratchBytes);

  /// Trades a reference for one to at least `bytes` that start with the same.
  KilnBuffer *(*reserve)(KilnFrame *, KilnBuffer *, int64_t bytes);
};

} // extern "C"
