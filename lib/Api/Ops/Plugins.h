#pragma once

#include "lib/Model/Graph/UserOp.h"

namespace kiln::ops {

/// Registers the op that `make` gives. If this thread is loading a plug-in, the
/// op or the error becomes that plug-in's too. Errors name the op.
void registerUserOp(const std::string &name,
                    llvm::function_ref<model::UserOp()> make);

/// Tells the plug-in that this thread is loading, if any, that it has
/// registered a kernel.
void noteKernel(const std::string &op);

/// Whether this thread is in the constructors of a plug-in.
bool isLoadingPlugin();

} // namespace kiln::ops
