#include "lib/Model/Formats/FileError.h"

#include <cerrno>
#include <system_error>

namespace kiln::formats {
namespace {

Code codeOf(int number) {
  switch (number) {
  case ENOENT:
  case ENOTDIR:
    return Code::NotFound;
  case EACCES:
  case EPERM:
  case EROFS:
    return Code::PermissionDenied;
  case EDQUOT:
  case EFBIG:
  case EMFILE:
  case ENFILE:
  case ENOMEM:
  case ENOSPC:
    return Code::ResourceExhausted;
  case EISDIR:
  case ELOOP:
  case ENAMETOOLONG:
    return Code::InvalidArgument;
  default:
    return Code::Unknown;
  }
}

} // namespace

Error systemError(const std::string &path, const char *action, int number) {
  return {codeOf(number), path + ": cannot " + action + ": " +
                              std::generic_category().message(number)};
}

Error locate(const std::string &place, const Error &error) {
  if (place.empty())
    return error;
  return {error.code(), place + ": " + error.what()};
}

} // namespace kiln::formats
