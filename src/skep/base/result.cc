#include "skep/base/result.h"

#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

namespace skep {

std::string Error::ToString() const {
  std::string text = "error: " + message;
  if (!at.empty()) text += "\n  at: " + at;
  if (!state.empty()) text += "\n  state: " + state;
  if (!hint.empty()) text += "\n  hint: " + hint;
  return text;
}

Failure Fail(ErrorCode code, std::string message, std::string hint) {
  return Failure(Error{.code = code, .message = std::move(message), .hint = std::move(hint)});
}

Result<void> Tolerate(ErrorCode harmless, Result<void> result) {
  if (result.Is(harmless)) return {};
  return result;
}

void Check(bool invariant, std::string_view what, std::source_location where) {
  if (invariant) return;
  fmt::println(stderr, "skep: broken invariant at {}:{}: {}", where.file_name(), where.line(),
               what);
  std::abort();
}

}  // namespace skep
