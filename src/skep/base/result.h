#pragma once

#include <cstdint>
#include <expected>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

namespace skep {

enum class ErrorCode : std::uint8_t {
  kUsage,           // The caller's arguments make no sense, whatever the table holds.
  kBadInput,        // A record, file or statement cannot be read or does not fit the table.
  kNotFound,        // A file, table or topic does not exist.
  kAlreadyExists,   // A name is taken, or a directory is not empty.
  kNoSpace,         // A disk or a quota is full.
  kDenied,          // The user lacks a permission.
  kIo,              // Any other failure of the storage.
  kUnavailable,     // A server cannot be reached; the same call may work later.
  kRefused,         // Going on could lose or double rows, or skep cannot do it.
  kCorrupt,         // Stored data is damaged.
  kConflict,        // A concurrent change won; the table is as that change left it.
  kOutcomeUnknown,  // The call may have taken effect. For a command: run `recover`.
  kInterrupted,     // The caller asked to stop.
};

// A failure, in the four parts that a user needs. Only `message` is always set.
struct Error {
  ErrorCode code = ErrorCode::kIo;
  std::string message;     // What failed.
  std::string at;          // The file and line, or the topic, partition and offset.
  std::string state;       // What the table holds now.
  std::string hint;        // What to do next.
  bool transient = false;  // Whatever the code, it began with a server that did not answer.

  bool IsOutage() const { return transient || code == ErrorCode::kUnavailable; }
  // For an error of a storage or a metastore.
  void Recode(ErrorCode to) {
    transient = IsOutage() || code == ErrorCode::kOutcomeUnknown;
    code = to;
  }

  // "error: ...", then one indented line for each other part. No final newline.
  std::string ToString() const;
};

// A subclass rather than an alias, because only then does the compiler reject a dropped result.
template <typename T>
class [[nodiscard]] Result : public std::expected<T, Error> {
 public:
  using std::expected<T, Error>::expected;

  bool Is(ErrorCode code) const { return !this->has_value() && this->error().code == code; }
};

using Failure = std::unexpected<Error>;

Failure Fail(ErrorCode code, std::string message, std::string hint = {});

// Success if `result` succeeded or failed with `harmless`.
Result<void> Tolerate(ErrorCode harmless, Result<void> result);

// Aborts the process, in every build type. For broken invariants, never for bad input.
void Check(bool invariant, std::string_view what,
           std::source_location where = std::source_location::current());

}  // namespace skep

// Returns the error of `expression`, if it has one.
#define SKEP_TRY(expression)                                  \
  do {                                                        \
    if (auto skep_result = (expression); !skep_result) {      \
      return ::skep::Failure(std::move(skep_result).error()); \
    }                                                         \
  } while (false)

// Returns the error of `expression`, or moves its value into `target`, which may be a declaration.
#define SKEP_ASSIGN(target, ...) \
  SKEP_ASSIGN_VIA(SKEP_CONCAT(skep_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define SKEP_ASSIGN_VIA(result, target, ...)                      \
  auto result = (__VA_ARGS__);                                    \
  if (!result) return ::skep::Failure(std::move(result).error()); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define SKEP_CONCAT(a, b) SKEP_CONCAT_EXPANDED(a, b)
#define SKEP_CONCAT_EXPANDED(a, b) a##b
