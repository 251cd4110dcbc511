// Work shared among the processes that Open MPI's `mpirun` starts, in eager
// code or in a trace. Several that another launcher starts get
// FailedPrecondition. A process that is started alone is a group of one, and
// needs no MPI. All must apply the same collectives in the same order, to
// tensors of the same dtype and shape; if not, each gets InvalidArgument.

#pragma once

#include "kiln/Ops.h"

namespace kiln::collectives {

/// This process's number, from 0.
int rank();
/// The number of processes.
int size();

enum class Reduction { Sum, Mean, Product, Min, Max };

/// Combines the processes' tensors, element by element, and gives each process
/// the result.
Output allReduce(const Output &tensor, Reduction reduction = Reduction::Sum);

/// The tensor of the process whose rank is `root`. The others give only its
/// dtype and shape.
Output broadcast(const Output &tensor, int root = 0);

/// The processes' tensors, joined along their first axis in the order of rank.
Output allGather(const Output &tensor);

} // namespace kiln::collectives
