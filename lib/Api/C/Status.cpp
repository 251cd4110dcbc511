#include "lib/Api/C/Status.h"

#include <cerrno>
#include <system_error>

namespace {

/// TensorFlow's choices.
TF_Code codeOf(int number) {
  static const std::pair<TF_Code, std::vector<int>> kCodes[] = {
      {TF_OK, {0}},
      {TF_CANCELLED, {ECANCELED}},
      {TF_INVALID_ARGUMENT,
       {E2BIG, EDESTADDRREQ, EDOM, EFAULT, EILSEQ, EINVAL, ENAMETOOLONG,
        ENOPROTOOPT, ENOSTR, ENOTSOCK, ENOTTY, EPROTOTYPE, ESPIPE}},
      {TF_DEADLINE_EXCEEDED, {ETIME, ETIMEDOUT}},
      {TF_NOT_FOUND, {ENODEV, ENOENT, ENXIO, ESRCH}},
      {TF_ALREADY_EXISTS, {EADDRNOTAVAIL, EALREADY, EEXIST}},
      {TF_PERMISSION_DENIED, {EACCES, EPERM, EROFS}},
      {TF_RESOURCE_EXHAUSTED,
       {EDQUOT, EMFILE, EMLINK, ENFILE, ENOBUFS, ENODATA, ENOMEM, ENOSPC, ENOSR,
        EUSERS}},
      {TF_FAILED_PRECONDITION,
       {EADDRINUSE, EBADF, EBUSY, ECHILD, EISCONN, EISDIR, ENOTBLK, ENOTCONN,
        ENOTDIR, ENOTEMPTY, EPIPE, ESHUTDOWN, ETXTBSY}},
      {TF_ABORTED, {EDEADLK, ESTALE}},
      {TF_OUT_OF_RANGE, {EFBIG, EOVERFLOW, ERANGE}},
      {TF_UNIMPLEMENTED,
       {EAFNOSUPPORT, ENOSYS, ENOTSUP, EPFNOSUPPORT, EPROTONOSUPPORT,
        ESOCKTNOSUPPORT, EXDEV}},
      {TF_UNAVAILABLE,
       {EAGAIN, ECONNABORTED, ECONNREFUSED, ECONNRESET, EHOSTDOWN, EHOSTUNREACH,
        EINTR, ENETDOWN, ENETRESET, ENETUNREACH, ENOLCK, ENOLINK, ENONET}}};
  for (const auto &[code, numbers] : kCodes)
    if (std::ranges::count(numbers, number))
      return code;
  return TF_UNKNOWN;
}

} // namespace

void kiln::c::recordException(TF_Status *status) noexcept {
  if (!status)
    return;
  try {
    throw;
  } catch (const Error &error) {
    TF_SetStatus(status, static_cast<TF_Code>(error.code()), error.what());
  } catch (const std::bad_alloc &) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::exception &error) {
    TF_SetStatus(status, TF_INTERNAL, error.what());
  } catch (...) {
    TF_SetStatus(status, TF_UNKNOWN, "an exception of an unknown type");
  }
}

TF_Status *TF_NewStatus() { return new TF_Status; }
void TF_DeleteStatus(TF_Status *status) { delete status; }
TF_Code TF_GetCode(const TF_Status *status) { return status->code; }
const char *TF_Message(const TF_Status *status) {
  return status->message.c_str();
}

void TF_SetStatus(TF_Status *status, TF_Code code, const char *message) {
  *status = {code, code != TF_OK && message ? message : ""};
}

void TF_SetStatusFromIOError(TF_Status *status, int number,
                             const char *context) {
  TF_SetStatus(
      status, codeOf(number),
      (context + ("; " + std::generic_category().message(number))).c_str());
}

void TF_SetPayload(TF_Status *status, const char *key, const char *value) {
  if (status->code != TF_OK)
    status->payloads[key] = value;
}

void TF_ForEachPayload(const TF_Status *status, TF_PayloadVisitor visit,
                       void *capture) {
  for (const auto &[key, value] : status->payloads)
    visit(key.c_str(), value.c_str(), capture);
}
