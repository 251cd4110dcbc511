// Wording for messages about names.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace kiln::model {

/// "'a', 'b' and 'c'". A long list ends with "and 12 more".
std::string listNames(llvm::ArrayRef<std::string> names);

/// The candidate of which `name` is most likely a misspelling, if any.
std::optional<std::string> nearestName(llvm::StringRef name,
                                       llvm::ArrayRef<std::string> candidates);

/// How to end a message that `name` is not among `choices`: with "; did you
/// mean 'x'?" or "; the model has 'a' and 'b'".
std::string offerChoices(llvm::StringRef name,
                         llvm::ArrayRef<std::string> choices);

} // namespace kiln::model
