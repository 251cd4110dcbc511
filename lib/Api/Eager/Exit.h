// What becomes of an async session's queue when the process ends. Queued ops
// may have to be compiled, and an `atexit` handler may come after the globals
// that this needs are destroyed. The destructors of the exiting thread's own
// variables come first, so the wait is made there.

#pragma once

namespace kiln::eager {

class Context;

/// Makes this thread wait for the session's queue when it ends or calls `exit`.
void awaitAtThreadExit(Context &context);

/// Makes `exit` close the session if it is open, and log an error of its queue.
void closeAtExit(Context &context);

} // namespace kiln::eager
