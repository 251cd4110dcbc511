// Each call takes a tensor or a shape, and then the group's size, the group's
// key and the instance's key.

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Collective/ProcessGroup.h"

namespace kiln::host {
namespace {

bool isAlone(const Call &call) { return call.scalar<int32_t>(1) == 1; }

/// `call.run`, with the op's own timeout too.
runtime::RunContext withTimeout(const Call &call) {
  constexpr double kYear = 3e7;
  runtime::RunContext run = call.run;
  if (double seconds = call.attributes.real("timeout_seconds"); seconds > 0)
    run.deadline = std::min(
        run.deadline.value_or(runtime::Clock::time_point::max()),
        runtime::Clock::now() +
            std::chrono::ceil<runtime::Clock::duration>(
                std::chrono::duration<double>(std::min(seconds, kYear))));
  return run;
}

/// Calls `work` once all the processes have come to the same op.
Tensors together(const Call &call, const std::string &kind, const Shape &shape,
                 const std::function<Tensor(Collective &)> &work,
                 bool isSender = false) {
  int32_t groupSize = call.scalar<int32_t>(1), processes = launchedAs().size;
  auto checkSize = [&] {
    if (groupSize != processes)
      fail("group_size is ", groupSize, ", but the number of processes is ",
           processes, "; start the program with `mpirun -n ", groupSize, "`");
  };
  // Others learn of a wrong size before this process fails on it.
  if (processes == 1)
    checkSize();
  std::ostringstream description;
  description << kind << " of " << nameOf(call.attributes.get<DType>("T"))
              << " " << toString(shape) << " (group_size " << groupSize
              << ", group_key " << call.scalar<int32_t>(2) << ", instance_key "
              << call.scalar<int32_t>(3) << ")";
  runtime::RunContext run = withTimeout(call);
  Collective collective(description.str(), isSender, run);
  checkSize();
  return {work(collective)};
}

std::string kindOfReduction(const Call &call) {
  return "an all-reduce by " + call.attributes.text("merge_op") + " and " +
         call.attributes.text("final_op");
}

Tensors reduce(const Call &call) {
  if (isAlone(call))
    return {call.input(0)};
  const Tensor &input = call.input(0);
  bool multiplies = call.attributes.text("merge_op") == "Mul";
  return together(call, kindOfReduction(call), input.shape(),
                  [&](Collective &all) {
                    return multiplies ? all.product(input) : all.sum(input);
                  });
}

Tensors stack(const Call &call) {
  const Tensor &input = call.input(0);
  if (!isAlone(call))
    return together(call,
                    call.attributes.has("merge_op") ? kindOfReduction(call)
                                                    : "an all-gather",
                    input.shape(),
                    [&](Collective &all) { return all.stack(input); });
  Shape shape = input.shape();
  shape.insert(shape.begin(), 1);
  Tensor result(input.dtype(), shape);
  std::ranges::copy(bytesOf(input), static_cast<char *>(result.mutableData()));
  return {result};
}

Tensors send(const Call &call) {
  if (isAlone(call))
    return {call.input(0)};
  return together(
      call, "a broadcast", call.input(0).shape(),
      [&](Collective &all) { return all.broadcast(call.input(0)); },
      /*isSender=*/true);
}

Tensors receive(const Call &call) {
  if (isAlone(call))
    fail("a group of one has no other process to receive from");
  // Once the others wait for the data, this process must not fail.
  Tensor result(call.resultTypes.front(), integersOf(call.input(0)));
  return together(call, "a broadcast", result.shape(), [&](Collective &all) {
    return all.broadcast(std::move(result));
  });
}

} // namespace

void addCollectiveCalls(Registry &registry) {
  registry["CollectiveReduce"] = reduce;
  registry["CollectiveStack"] = stack;
  registry["CollectiveSend"] = send;
  registry["CollectiveReceive"] = receive;
}

} // namespace kiln::host
