#include "lib/Execution/HostCalls/Collective/ProcessGroup.h"

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Collective/OpenMpi.h"

#include <climits>
#include <cstring>
#include <farmhash.h>
#include <thread>

namespace kiln::host {
namespace {

using namespace std::chrono_literals;
using Handle = OpenMpi::Handle;
using Poll = std::function<void()>;

/// MPI counts elements with an `int`.
constexpr int64_t kChunk = int64_t{1} << 30;

enum class Role : int32_t { Member, Sender, Leaver };

/// What a process tells the others before each collective, and when it exits.
struct Intent {
  uint64_t fingerprint;
  Role role;
  /// The start of what has that fingerprint.
  char description[244];
};

void check(int status) {
  if (status != 0)
    failWith(Code::Internal, "MPI failed with error ", status);
}

/// The state of this process. It is never destroyed, for the sake of `leave`.
class Membership {
public:
  static Membership &get() {
    static auto *only = new Membership;
    return *only;
  }

  void join();
  /// Every process's intent, by rank.
  std::vector<Intent> announce(const std::string &description, Role role,
                               const Poll &poll);
  /// Starts a request, and waits for it. `buffers` are all that it touches.
  void complete(const std::function<int(Handle *)> &start, Tensors buffers,
                const Poll &poll, bool mayDoze = false);

  std::timed_mutex mutex;
  Handle communicator = nullptr;

private:
  void leave();

  /// That of `communicator`.
  runtime::Birthplace birthplace;
  /// Why no more collectives can run, if that is so.
  std::string ended;
  /// The buffers of a request that was given up, which MPI may still use.
  Tensors abandoned;
};

void Membership::join() {
  if (!ended.empty())
    failWith(Code::Aborted, ended);
  if (!launchedAs().isByOpenMpi)
    refuseLauncher(launchedAs());
  const OpenMpi &mpi = OpenMpi::get();
  int isStarted = 0, isFinished = 0, provided = 0;
  check(mpi.finalized(&isFinished));
  if (isFinished)
    failWith(Code::FailedPrecondition, "the program has finalised MPI");
  if (communicator && birthplace.isInherited())
    failWith(Code::FailedPrecondition,
             "this process was forked from a member of the group");
  if (communicator)
    return;
  birthplace = {};
  check(mpi.initialized(&isStarted));
  if (!isStarted) {
    check(mpi.initThread(nullptr, nullptr, OpenMpi::kThreadSerialized,
                         &provided));
    std::atexit([] { get().leave(); });
  }
  check(mpi.commDup(mpi.world, &communicator));
}

/// Processes that wait for this one get an error rather than wait for ever.
/// With a request unfinished, finalising could hang; `mpirun` then ends the
/// others.
void Membership::leave() {
  const OpenMpi &mpi = OpenMpi::get();
  std::unique_lock lock(mutex, std::try_to_lock);
  int isFinished = 0;
  mpi.finalized(&isFinished);
  if (birthplace.isInherited() || !lock || !abandoned.empty() || isFinished)
    return;
  if (ended.empty())
    announce("", Role::Leaver, [] {});
  mpi.finalize();
}

std::vector<Intent> Membership::announce(const std::string &description,
                                         Role role, const Poll &poll) {
  Intent intent{
      util::Fingerprint64(description.data(), description.size()), role, {}};
  description.copy(intent.description, sizeof(intent.description) - 1);
  std::vector<Intent> intents(launchedAs().size);
  Tensor own(DType::UInt8, {sizeof(Intent)});
  Tensor all(DType::UInt8, {std::ssize(intents), sizeof(Intent)});
  std::memcpy(own.mutableData(), &intent, sizeof(Intent));
  void *out = all.mutableData();
  const OpenMpi &mpi = OpenMpi::get();
  complete(
      [&](Handle *request) {
        return mpi.iallgather(own.data(), sizeof(Intent), mpi.byte, out,
                              sizeof(Intent), mpi.byte, communicator, request);
      },
      {own, all}, poll, /*mayDoze=*/true);
  std::memcpy(intents.data(), out, all.byteSize());

  auto leaver = std::ranges::find(intents, Role::Leaver, &Intent::role);
  if (leaver != intents.end()) {
    ended = "the process of rank " + std::to_string(leaver - intents.begin()) +
            " has exited";
    if (role != Role::Leaver)
      failWith(Code::Aborted, ended);
  }
  return intents;
}

void Membership::complete(const std::function<int(Handle *)> &start,
                          Tensors buffers, const Poll &poll, bool mayDoze) {
  const OpenMpi &mpi = OpenMpi::get();
  runtime::Clock::time_point dozeAt = runtime::Clock::now() + 10ms;
  try {
    Handle request = nullptr;
    check(start(&request));
    for (int isDone = 0;
         check(mpi.test(&request, &isDone, nullptr)), !isDone;) {
      poll();
      if (mayDoze && runtime::Clock::now() > dozeAt)
        std::this_thread::sleep_for(100us);
      else
        std::this_thread::yield();
    }
  } catch (const Error &error) {
    abandoned = std::move(buffers);
    ended = "the processes are out of step, because in an earlier collective " +
            std::string(error.what());
    throw;
  }
}

} // namespace

Collective::Collective(const std::string &description, bool isSender,
                       const runtime::RunContext &run)
    : run(run), turn(Membership::get().mutex, std::defer_lock) {
  while (!turn.try_lock_until(std::chrono::system_clock::now() + 10ms))
    run.poll();
  Membership &self = Membership::get();
  self.join();
  std::vector<Intent> intents = self.announce(
      description, isSender ? Role::Sender : Role::Member, [&] { run.poll(); });
  for (int rank = 0; rank < std::ssize(intents); ++rank) {
    if (intents[rank].fingerprint != intents[0].fingerprint)
      fail("the processes disagree: rank 0 runs ", intents[0].description,
           ", but rank ", rank, " runs ", intents[rank].description);
    if (intents[rank].role == Role::Sender)
      senders.push_back(rank);
  }
}

Tensor Collective::reduce(const Tensor &tensor, bool multiplies) {
  const OpenMpi &mpi = OpenMpi::get();
  Membership &self = Membership::get();
  Tensor result(tensor.dtype(), tensor.shape());
  const auto *in = static_cast<const char *>(tensor.data());
  auto *out = static_cast<char *>(result.mutableData());
  for (int64_t done = 0; done < tensor.size(); done += kChunk)
    self.complete(
        [&](Handle *request) {
          size_t offset = done * sizeOf(tensor.dtype());
          return mpi.iallreduce(
              in + offset, out + offset, std::min(kChunk, tensor.size() - done),
              mpi.types.at(tensor.dtype()), multiplies ? mpi.product : mpi.sum,
              self.communicator, request);
        },
        {tensor, result}, [&] { run.poll(); });
  return result;
}

Tensor Collective::stack(const Tensor &tensor) {
  if (tensor.byteSize() > INT_MAX)
    failWith(Code::Unimplemented, "a process can give at most 2 GiB to a "
                                  "gather, a minimum or a maximum");
  const OpenMpi &mpi = OpenMpi::get();
  Membership &self = Membership::get();
  Shape shape = tensor.shape();
  shape.insert(shape.begin(), launchedAs().size);
  Tensor result(tensor.dtype(), shape);
  void *out = result.mutableData();
  if (int bytes = tensor.byteSize())
    self.complete(
        [&](Handle *request) {
          return mpi.iallgather(tensor.data(), bytes, mpi.byte, out, bytes,
                                mpi.byte, self.communicator, request);
        },
        {tensor, result}, [&] { run.poll(); });
  return result;
}

Tensor Collective::broadcast(Tensor tensor) {
  if (senders.size() != 1)
    fail("a broadcast needs one sender, but ", senders.size(),
         " processes send");
  const OpenMpi &mpi = OpenMpi::get();
  Membership &self = Membership::get();
  // MPI only reads the sender's buffer.
  auto *data = static_cast<char *>(senders[0] == launchedAs().rank
                                       ? const_cast<void *>(tensor.data())
                                       : tensor.mutableData());
  int64_t bytes = tensor.byteSize();
  for (int64_t done = 0; done < bytes; done += kChunk)
    self.complete(
        [&](Handle *request) {
          return mpi.ibcast(data + done, std::min(kChunk, bytes - done),
                            mpi.byte, senders[0], self.communicator, request);
        },
        {tensor}, [&] { run.poll(); });
  return tensor;
}

} // namespace kiln::host
