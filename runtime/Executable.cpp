#include "runtime/Executable.h"

namespace kiln::runtime {

Executable::Bindings::Bindings(const std::vector<Tensor> &tensors)
    : buffers(tensors.begin(), tensors.end()) {
  for (Buffer &buffer : buffers)
    handles.push_back(&buffer);
}

Executable::Executable(Program loaded)
    : program(std::move(loaded)), constants(program.constants) {}

std::shared_ptr<const Executable::Prepared>
Executable::prepare(const RunContext &context) {
  auto inputs = std::span(program.variables).first(program.preparedVariables);
  std::lock_guard lock(prepareMutex);
  if (prepared &&
      std::ranges::equal(inputs, prepared->versions, {}, &Variable::version))
    return prepared;

  // Versions are taken first: a write that races with the reads below then
  // costs one more `prepare`, and never leaves a stale result.
  prepared.reset();
  std::vector<uint64_t> versions;
  for (const std::shared_ptr<Variable> &variable : inputs)
    versions.push_back(variable->version());
  Slab slab;
  RunContext own = context;
  if (!own.allocator)
    own.allocator = &slab;
  std::vector<Tensor> results = Frame(program).call(
      program.prepare, {}, {}, constants.handles.data(), nullptr, own);
  prepared = std::make_shared<Prepared>(
      Prepared{Bindings(results), std::move(versions)});
  return prepared;
}

std::vector<Tensor> Executable::run(std::span<const Tensor *const> feeds,
                                    std::span<const int64_t> dims,
                                    const RunContext &context) {
  std::shared_ptr<const Prepared> invariants;
  std::span<KilnBuffer *const> trailing;
  if (program.prepare) {
    invariants = prepare(context);
    trailing = invariants->results.handles;
  }
  std::unique_ptr<Frame> frame;
  if (std::lock_guard lock(framesMutex); !idleFrames.empty()) {
    frame = std::move(idleFrames.back());
    idleFrames.pop_back();
  }
  if (!frame)
    frame = std::make_unique<Frame>(program);

  std::vector<Tensor> results =
      frame->call(program.main, feeds, trailing, constants.handles.data(),
                  dims.data(), context);
  std::lock_guard lock(framesMutex);
  idleFrames.push_back(std::move(frame));
  return results;
}

} // namespace kiln::runtime
