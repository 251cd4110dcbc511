#pragma once

#include "kiln/Session.h"
#include "runtime/Gpu/Gpu.h"
#include "runtime/RunContext.h"

namespace kiln::session {

/// Returns what `run` does, and sets `profile` to its launches. `context` is
/// that of the run, and `gpu` may be null.
std::vector<Tensor> runProfiled(const std::function<std::vector<Tensor>()> &run,
                                runtime::RunContext &context,
                                const runtime::Gpu *gpu,
                                std::vector<KernelLaunch> &profile);

} // namespace kiln::session
