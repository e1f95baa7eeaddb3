#include "call.h"

#include <atomic>
#include <csignal>

#include "options.h"

namespace skep::python {
namespace {

std::atomic<bool> interrupted = false;
struct sigaction pythons_action{};

void OnInterrupt(int number) {
  interrupted = true;
  pythons_action.sa_handler(number);
}

struct sigaction PresentAction() {
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  return action;
}

// Python's own handler only takes a note, which nobody reads while the library works. Returns
// whether this call has put ours before it.
bool CatchInterrupt() {
  struct sigaction action = PresentAction();
  if ((action.sa_flags & SA_SIGINFO) != 0 || action.sa_handler == SIG_DFL ||
      action.sa_handler == SIG_IGN || action.sa_handler == OnInterrupt)
    return false;
  interrupted = false;
  pythons_action = action;
  action.sa_handler = OnInterrupt;
  return sigaction(SIGINT, &action, nullptr) == 0;
}

bool IsMainThread() {
  const auto threading = nb::module_::import_("threading");
  return threading.attr("current_thread")().is(threading.attr("main_thread")());
}

const char* ExceptionName(ErrorCode code) {
  switch (code) {
    case ErrorCode::kUsage:
      return "UsageError";
    case ErrorCode::kBadInput:
      return "BadInputError";
    case ErrorCode::kNotFound:
      return "NotFoundError";
    case ErrorCode::kAlreadyExists:
      return "AlreadyExistsError";
    case ErrorCode::kNoSpace:
      return "NoSpaceError";
    case ErrorCode::kDenied:
      return "DeniedError";
    case ErrorCode::kIo:
      return "StorageError";
    case ErrorCode::kUnavailable:
      return "UnavailableError";
    case ErrorCode::kRefused:
      return "RefusedError";
    case ErrorCode::kCorrupt:
      return "CorruptError";
    case ErrorCode::kConflict:
      return "ConflictError";
    case ErrorCode::kOutcomeUnknown:
      return "OutcomeUnknownError";
    case ErrorCode::kInterrupted:
      break;
  }
  return "SkepError";
}

}  // namespace

nb::str ToStr(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

nb::object ToException(const Error& error) {
  const nb::object kind = nb::module_::import_("skep.errors").attr(ExceptionName(error.code));
  return kind(ToStr(error.message), ToStr(error.at), ToStr(error.state), ToStr(error.hint));
}

void Raise(const Error& error) {
  const nb::object raised = ToException(error);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
  throw nb::python_error();
}

Call::Call(const nb::dict& options) : context_(ReadContext(options)) {
  context_.notify = [this](std::string_view line) {
    const std::scoped_lock lock(mutex_);
    notices_.emplace_back(line);
  };
  if (!IsMainThread()) return;
  catches_interrupt_ = CatchInterrupt();
  if (PresentAction().sa_handler == OnInterrupt) context_.stop = &interrupted;
}

Call::~Call() {
  if (catches_interrupt_ && PresentAction().sa_handler == OnInterrupt)
    sigaction(SIGINT, &pythons_action, nullptr);
}

void Call::Finish(const Error* error) {
  try {
    if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("skep");
    for (const std::string& line : notices_)
      logger.attr("warning")(ToStr(line).attr("removeprefix")("warning: "));
    // The handler has run within the caller's own code, whose exception became the stream's error.
    if (error != nullptr && context_.StopRequested() && error->code != ErrorCode::kOutcomeUnknown) {
      PyErr_SetNone(PyExc_KeyboardInterrupt);
      throw nb::python_error();
    }
  } catch (nb::python_error& raised) {
    const std::string state = error != nullptr ? error->state : "the call had finished its work";
    if (raised.matches(nb::module_::import_("skep.errors").attr("SkepError"))) {
      raised.value().attr("state") = ToStr(state);
    } else if (!state.empty()) {
      raised.value().attr("add_note")(ToStr("skep: " + state));
    }
    throw;
  }
  if (error != nullptr) Raise(*error);
}

}  // namespace skep::python
