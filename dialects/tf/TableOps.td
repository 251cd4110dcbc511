// Lookup tables. The handle of a V2 op is a resource, and that of an older op
// is a reference to two strings.

include "dialects/tf/TFBase.td"

class TF_NewTable<string name, string brief, Of handle, dag more>
  : TF_Op<name, brief,
          !con((ins TypeAttr:$key_dtype, TypeAttr:$value_dtype), more),
          (outs handle:$table_handle), []>, Fact_NewTable, Fact_HostState;

class NamedTable<string plain>
  : PlainForm<plain>, ResourceForm<plain # "V2">, Fact_OwnState;

defvar TableName = (ins StringOr<"">:$container, StringOr<"">:$shared_name,
                        Flag<>:$use_node_name_sharing);
defvar TableRow = (ins Omissible<ShapeAttr, "{}">:$value_shape);

def AnonymousHashTableOp : TF_NewTable<"AnonymousHashTable",
  "A new `HashTableV2` each time", ResourceTensor, (ins)>,
  Fact_Anonymous, PlainForm<"HashTable">;
def AnonymousMutableHashTableOp : TF_NewTable<"AnonymousMutableHashTable",
  "A new `MutableHashTableV2` each time", ResourceTensor, (ins)>,
  Fact_Anonymous, Fact_MutableTable, PlainForm<"MutableHashTable">;
def AnonymousMutableHashTableOfTensorsOp
  : TF_NewTable<"AnonymousMutableHashTableOfTensors",
  "A new `MutableHashTableOfTensorsV2` each time", ResourceTensor, TableRow>,
  Fact_Anonymous, Fact_MutableTable, PlainForm<"MutableHashTableOfTensors">;

class TF_DenseTable<string name, string brief, Of handle, dag keys, dag more>
  : TF_NewTable<name, brief, handle,
      !con(keys, more, TableRow,
           (ins IntOr<131072>:$initial_num_buckets, FloatOr<"0.8f">:$max_load_factor))>,
  Fact_MutableTable, Fact_DenseTable {
  let limits = "Keys are scalars";
}

defvar EmptyKey = (ins Of<"key_dtype">:$empty_key);
defvar ReservedKeys = !con(EmptyKey, (ins Of<"key_dtype">:$deleted_key));

def MutableDenseHashTableOp : TF_DenseTable<"MutableDenseHashTable",
  "A table that can change, and is saved as its buckets", StringTensor, EmptyKey, TableName>,
  NamedTable<"MutableDenseHashTable">;
def MutableDenseHashTableV2Op : TF_DenseTable<"MutableDenseHashTableV2",
  "A table that can change, and is saved as its buckets", ResourceTensor, ReservedKeys,
  TableName>, NamedTable<"MutableDenseHashTable">;
def AnonymousMutableDenseHashTableOp : TF_DenseTable<"AnonymousMutableDenseHashTable",
  "A new `MutableDenseHashTableV2` each time", ResourceTensor, ReservedKeys, (ins)>,
  Fact_Anonymous, PlainForm<"MutableDenseHashTable">;

class TF_TableUse<string name, string brief, Of handle, dag more,
                  dag outputs = (outs)>
  : TF_Op<name, brief, !con((ins handle:$table_handle), more), outputs, []>,
  Fact_HostState;

foreach v = ["", "V2"] in {
  defvar handle = !if(!empty(v), StringTensor, ResourceTensor);

  def HashTable#v#Op : TF_NewTable<"HashTable" # v,
    "A table that is filled once", handle, TableName>, NamedTable<"HashTable">;
  def MutableHashTable#v#Op : TF_NewTable<"MutableHashTable" # v,
    "A table that can change", handle, TableName>,
    NamedTable<"MutableHashTable">, Fact_MutableTable;
  def MutableHashTableOfTensors#v#Op
    : TF_NewTable<"MutableHashTableOfTensors" # v,
    "A table of vectors that can change", handle, !con(TableName, TableRow)>,
    NamedTable<"MutableHashTableOfTensors">, Fact_MutableTable;

  def InitializeTable#v#Op : TF_TableUse<"InitializeTable" # v,
    "Fills a table", handle, (ins Of<"Tkey">:$keys, Of<"Tval">:$values)>,
    Fact_FillsTable;
  def InitializeTableFromTextFile#v#Op
    : TF_TableUse<"InitializeTableFromTextFile" # v,
    "Fills a table with an entry for each line of a file", handle,
    (ins StringTensor:$filename, I64Attr:$key_index, I64Attr:$value_index,
         IntOr<-1>:$vocab_size, StringOr<"\\t">:$delimiter, IntOr<0>:$offset)>,
    Fact_FillsTable;
  def LookupTableImport#v#Op : TF_TableUse<"LookupTableImport" # v,
    "Replaces a table's entries", handle,
    (ins Of<"Tin">:$keys, Of<"Tout">:$values)>, Fact_FillsTable, Fact_ImportsTable;
  def LookupTableInsert#v#Op : TF_TableUse<"LookupTableInsert" # v,
    "Adds or changes entries", handle, (ins Of<"Tin">:$keys, Of<"Tout">:$values)>,
    Fact_EditsTable;

  def LookupTableFind#v#Op : TF_TableUse<"LookupTableFind" # v,
    "The value of each key, or a default", handle,
    (ins Of<"Tin">:$keys, Of<"Tout">:$default_value), (outs Of<"Tout">:$values)>;
  def LookupTableSize#v#Op : TF_TableUse<"LookupTableSize" # v,
    "The number of entries", handle, (ins), (outs Int64Tensor:$size)>;
  def LookupTableExport#v#Op : TF_TableUse<"LookupTableExport" # v,
    "All the entries, in no particular order", handle, (ins),
    (outs Of<"Tkeys">:$keys, Of<"Tvalues">:$values)>;
}

def LookupTableRemoveV2Op : TF_TableUse<"LookupTableRemoveV2", "Removes entries",
  ResourceTensor, (ins Of<"Tin">:$keys)>, Fact_EditsTable;

def : HostCalls<>;
