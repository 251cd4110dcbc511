// The declarations of TensorFlow's ops, as data. Nothing here needs MLIR.

#pragma once

#include "kiln/DType.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace kiln::tf {

constexpr uint32_t bitOf(DType dtype) { return 1U << static_cast<int>(dtype); }

/// An input or output of an op; see `TF_Arg` in TFBase.td.
struct ArgDef {
  bool isVariadic() const { return isTypeList || !countAttr.empty(); }

  llvm::StringRef name;
  /// Empty if the dtype is always `typeDefault`.
  llvm::StringRef typeAttr;
  llvm::StringRef typeDefault;
  llvm::StringRef countAttr;
  bool isTypeList;
  bool mayBeEmpty;
  /// The `bitOf` each dtype that `typeAttr` may be. Zero if it may be any.
  uint32_t dtypes;
};

struct AttrDef {
  enum Kind {
    Bool,
    Int,
    Float,
    String,
    Type,
    Shape,
    Tensor,
    Function,
    IntList,
    FloatList,
    StringList,
    TypeList,
    ShapeList,
    FunctionList,
    // Only users' ops have these.
    BoolList,
    TensorList
  };

  llvm::StringRef name;
  Kind kind;
  /// The name in the IR, which differs if `name` is a C++ keyword.
  llvm::StringRef storedName;
  /// The values that a string may have. Empty if it may have any.
  llvm::ArrayRef<llvm::StringRef> choices;
  bool isOptional;
  /// In protobuf's text format. Empty if there is none.
  llvm::StringRef defaultValue;
};

/// Why `attr` cannot have this value, or nothing if it can.
std::optional<std::string> refuseChoice(const AttrDef &attr,
                                        llvm::StringRef value);

/// What a declaration can say about its op; see Facts.td.
enum class Fact {
  /// No value of an integer input makes it fail, unless that is a size or axis.
  AcceptsAnyInteger,
  /// It makes a new resource each time that it runs.
  Anonymous,
  /// It makes or uses a TensorFlow 1 array or stack.
  Array,
  /// It may wait for another run.
  Blocks,
  /// It is part of a TensorFlow 1 loop or branch.
  Dataflow,
  /// The table that it makes is exported and imported as matrices of buckets.
  DenseTable,
  /// Two such nodes differ even if all their attributes are equal.
  Distinct,
  /// It adds or removes some of a table's entries.
  EditsTable,
  /// It gives a table all its entries.
  FillsTable,
  /// Its first output is a reference to a variable.
  GivesReference,
  /// It makes or uses a table or an accumulator, which only the host can hold.
  HostState,
  /// It fills a table from the keys and values that a saver has restored.
  ImportsTable,
  /// The table that it makes can change.
  MutableTable,
  /// It gives a handle to a table.
  NewTable,
  /// Its only effect is that it may fail.
  OnlyChecks,
  /// Each node has a counter or a resource, unless that has a shared name.
  OwnState,
  /// It draws from a stream of random numbers.
  Random,
  ReadsCheckpoint,
  /// It reads the value or the shape of the variable in its first input.
  ReadsVariable,
  /// It fails on some matrices, such as singular ones.
  RejectsMatrices,
  /// It records something for TensorBoard.
  Summary,
  /// Its first input must be a reference to a variable.
  TakesReference,
  /// It also writes the variables among its other inputs.
  WritesSlots,
  /// It writes the variable in its first input.
  WritesVariable,
};

/// A TensorFlow op's declaration.
struct OpDef {
  llvm::StringRef name;
  llvm::ArrayRef<ArgDef> inputs;
  llvm::ArrayRef<ArgDef> outputs;
  llvm::ArrayRef<AttrDef> attrs;
  /// Whether it does nothing but compute its results.
  bool isPure;
  llvm::ArrayRef<Fact> facts;
  /// As in Facts.td, or empty.
  llvm::StringRef plainForm, resourceForm;
  /// As in `Ignores`, of Facts.td.
  llvm::ArrayRef<llvm::StringRef> ignored;
  /// Whether this is part of a `model::UserOp`.
  bool isUsers = false;
};

/// The attributes that count the tensors of each input and of each output, in
/// ops that have MLIR's `AttrSized...Segments` traits.
constexpr llvm::StringLiteral kOperandSegments = "operandSegmentSizes";
constexpr llvm::StringLiteral kResultSegments = "resultSegmentSizes";

// The registry of ops: those that are built in, and those that users add.
// Thread-safe.

/// The op that graphs call `name`, or null.
const OpDef *findOpDef(llvm::StringRef name);
/// Sorted by name.
std::vector<const OpDef *> allOpDefs();
/// `def` must last as long as the process. Throws AlreadyExists if its name is
/// taken.
void addOpDef(const OpDef &def);

// These three also know the ops of Unsupported.td.

bool is(llvm::StringRef op, Fact fact);
/// The simplest op that does the same work as `op`, which may be `op` itself.
llvm::StringRef plainFormOf(llvm::StringRef op);
/// The op that does the work of `op` on a resource. Empty if there is none.
llvm::StringRef resourceFormOf(llvm::StringRef op);

/// Whether errors leave this node unnamed. One program serves every eager op of
/// a kind, so only its caller knows what the user calls the op.
inline bool isUnnamed(llvm::StringRef node) { return node.starts_with('<'); }
/// A name of that kind. No graph of TensorFlow's has one.
inline std::string unnamed(const std::string &id) { return "<" + id + ">"; }

/// The name under which a session keeps the variable of a `VarHandleOp` node.
std::string variableName(llvm::StringRef container, llvm::StringRef sharedName,
                         llvm::StringRef node);

} // namespace kiln::tf
