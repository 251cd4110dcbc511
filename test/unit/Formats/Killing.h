#pragma once

#include <csignal>
#include <fcntl.h>
#include <functional>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kiln::formats {

enum class Outcome { Killed, Finished, Untraceable };

/// Whether a stopped child is entering a system call that may change a file.
inline bool mayChangeFiles(pid_t child) {
  __ptrace_syscall_info info{};
  ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(info), &info);
  if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
    return false;
  switch (info.entry.nr) {
  case SYS_close:
  case SYS_fcntl:
  case SYS_getdents64:
  case SYS_newfstatat:
  case SYS_pread64:
    return false;
  case SYS_openat:
    return info.entry.args[2] & O_CREAT;
  default:
    return true;
  }
}

/// Runs `action` in a child process, which is killed as it is about to make its
/// call number `call` of those. Files change only in system calls.
inline Outcome killAtSystemCall(int call, const std::function<void()> &action) {
  pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 && raise(SIGSTOP) == 0)
      action();
    _exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
    return Outcome::Untraceable;
  ptrace(PTRACE_SETOPTIONS, child, nullptr, PTRACE_O_TRACESYSGOOD);
  for (int seen = 0; seen <= call; seen += mayChangeFiles(child)) {
    ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
      return Outcome::Finished;
  }
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  return Outcome::Killed;
}

} // namespace kiln::formats
