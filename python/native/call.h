#pragma once

#include <exception>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nanobind/nanobind.h>

#include "skep/base/result.h"
#include "skep/table/context.h"

namespace skep::python {

namespace nb = nanobind;

// The exception of skep.errors for its kind.
nb::object ToException(const Error& error);
[[noreturn]] void Raise(const Error& error);

// As os.fsdecode, since a message may quote any path.
nb::str ToStr(std::string_view text);

// One call from Python into the library. While it lives on the main thread, Ctrl-C stops the work.
class Call {
 public:
  explicit Call(const nb::dict& options);
  Call(const Call&) = delete;
  ~Call();

  const Context& context() const { return context_; }

  // Runs `work(context)` without the GIL, and returns its value or raises.
  template <typename Work>
  auto Run(const Work& work) {
    auto result = [&] {
      const nb::gil_scoped_release released;
      return work(context_);
    }();
    Finish(result ? nullptr : &result.error());
    return *std::move(result);
  }

  // For `work`: runs Python code. What that raises ends the work, and is raised again by Run.
  template <typename Code>
  auto Enter(const Code& code) -> decltype(code()) {
    const nb::gil_scoped_acquire acquired;
    try {
      return code();
    } catch (...) {
      raised_ = std::current_exception();
      return Fail(ErrorCode::kBadInput, "Python has raised an exception");
    }
  }

 private:
  void Finish(const Error* error);

  Context context_;
  bool catches_interrupt_ = false;
  std::exception_ptr raised_;
  std::mutex mutex_;
  std::vector<std::string> notices_;
};

}  // namespace skep::python
