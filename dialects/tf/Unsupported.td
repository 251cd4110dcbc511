// Ops that cannot run here, but that the readers of a graph must still know for
// what they are. Freezing would otherwise drop a table's initialiser unseen.

include "dialects/tf/Facts.td"

class TF_Unsupported<string name> { string opName = name; }

def : TF_Unsupported<"InitializeTableFromDataset">, Fact_FillsTable;

foreach name = ["Restore", "RestoreSlice"] in
  def : TF_Unsupported<name>, Fact_ReadsCheckpoint;

def : TF_Unsupported<"AssignVariableXlaConcatND">, Fact_WritesVariable;

foreach kind = ["Audio", "Tensor", "Write", "WriteAudio", "WriteGraph", "WriteHistogram",
                "WriteImage", "WriteRawProto", "WriteScalar"] in
  def : TF_Unsupported<kind # "Summary">, Fact_Summary;
