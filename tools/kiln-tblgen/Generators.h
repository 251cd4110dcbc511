#pragma once

#include "llvm/TableGen/Record.h"

namespace kiln::tblgen {

/// An array of `tf::OpDef`, named after the input file.
void emitOpDefs(const llvm::RecordKeeper &records, llvm::raw_ostream &os);

/// The parts of `kiln::Ops`: its structs, its methods, and their bodies.
void emitApiTypes(const llvm::RecordKeeper &records, llvm::raw_ostream &os);
void emitApiMethods(const llvm::RecordKeeper &records, llvm::raw_ostream &os);
void emitApiDefinitions(const llvm::RecordKeeper &records,
                        llvm::raw_ostream &os);

/// Functions of Python's `raw_ops`.
void emitPython(const llvm::RecordKeeper &records, llvm::raw_ostream &os);

/// A section of docs/ops.md.
void emitDocs(const llvm::RecordKeeper &records, llvm::raw_ostream &os);

} // namespace kiln::tblgen
