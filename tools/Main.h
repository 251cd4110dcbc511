// The tools that need the compiler are part of libtfkiln, so that an
// installation has one copy of LLVM. Each returns its exit status.

#pragma once

namespace kiln::tools {

int compileMain(int argc, char **argv);
int lspServerMain(int argc, char **argv);
int modelMain(int argc, char **argv);
int optMain(int argc, char **argv);
int runMain(int argc, char **argv);

} // namespace kiln::tools
