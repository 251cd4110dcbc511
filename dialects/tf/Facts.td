// What an op is, beyond its signature. A declaration lists the facts that hold
// for it among its base classes, and C++ asks `tf::is(op, Fact::NewTable)`.
// Each class here has an enumerator in OpDef.h, which says what it means.

#ifndef KILN_TF_FACTS
#define KILN_TF_FACTS

class Fact_AcceptsAnyInteger;
class Fact_Anonymous;
class Fact_Array;
class Fact_Blocks;
class Fact_Dataflow;
class Fact_DenseTable;
class Fact_Distinct;
class Fact_EditsTable;
class Fact_FillsTable;
class Fact_GivesReference;
class Fact_HostState;
class Fact_ImportsTable;
class Fact_MutableTable;
class Fact_NewTable;
class Fact_OnlyChecks;
class Fact_OwnState;
class Fact_Random;
class Fact_ReadsCheckpoint;
class Fact_ReadsVariable;
class Fact_RejectsMatrices;
class Fact_Summary;
class Fact_TakesReference;
class Fact_WritesSlots;
class Fact_WritesVariable;

// The simplest op that does the same work, as `Switch` is for `RefSwitch`.
class PlainForm<string op> { string plainForm = op; }

// The op that does the same with a resource in place of a reference.
class ResourceForm<string op> { string resourceForm = op; }

// For the list of ops that the C API gives: TensorFlow's attributes that change nothing
// here, and so are not in the IR, and those whose default is a quantised type.
class Ignores<list<string> specs> { list<string> ignored = specs; }

// An op that writes the reference variable in its first input.
class WritesReference<string form>
    : ResourceForm<form>, Fact_WritesVariable, Fact_TakesReference;

#endif
