// Ops that cannot run here, but that the readers of a graph must still know for
// what they are. Freezing would otherwise drop a table's initialiser unseen.

include "dialects/tf/Facts.td"

class TF_Unsupported<string name> { string opName = name; }

foreach name = ["AnonymousMutableDenseHashTable", "MutableDenseHashTable",
                "MutableDenseHashTableV2"] in
  def : TF_Unsupported<name>, Fact_NewTable, Fact_MutableTable;

def : TF_Unsupported<"InitializeTableFromDataset">, Fact_FillsTable;

foreach name = ["Restore", "RestoreSlice"] in
  def : TF_Unsupported<name>, Fact_ReadsCheckpoint;

def : TF_Unsupported<"AssignVariableXlaConcatND">, Fact_WritesVariable;

foreach name = ["ApplyAdagradDA", "ApplyAddSign", "ApplyPowerSign",
                "ApplyProximalAdagrad", "ApplyProximalGradientDescent",
                "SparseApplyAdagradDA", "SparseApplyFtrl", "SparseApplyFtrlV2",
                "SparseApplyProximalAdagrad",
                "SparseApplyProximalGradientDescent"] in {
  def : TF_Unsupported<name>, WritesReference<"Resource" # name>,
        Fact_WritesSlots, Fact_GivesReference;
  def : TF_Unsupported<"Resource" # name>, Fact_WritesVariable, Fact_WritesSlots;
}

foreach kind = ["Audio", "Histogram", "Image", "Merge", "Scalar", "Tensor", "Write",
                "WriteAudio", "WriteGraph", "WriteHistogram", "WriteImage",
                "WriteRawProto", "WriteScalar"] in
  def : TF_Unsupported<kind # "Summary">, Fact_Summary;
foreach kind = ["Audio", "Tensor"] in
  def : TF_Unsupported<kind # "SummaryV2">, Fact_Summary;
