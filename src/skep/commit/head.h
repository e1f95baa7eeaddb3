#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skep {

// Names an entry. Several transactions may write an entry of one number; the head decides which
// of them is the commit.
struct CommitId {
  std::int64_t number = 0;
  std::string txn;

  // "12.<txn>". Parse ignores further dotted parts.
  std::string ToString() const;
  static std::optional<CommitId> Parse(std::string_view text);
  bool operator==(const CommitId&) const = default;
};

// How far the latest commit has got. Each step is a compare-and-swap of the head, so that
// abandoning a commit and removing the files that it replaces exclude each other.
enum class Phase : std::uint8_t {
  kCommitted,  // Its files are being exposed. Nothing has been removed; it can be abandoned.
  kVisible,    // All its files are durably in place. The replaced ones are being retired.
  kDone,       // The next commit may follow.
};

struct Head {
  CommitId commit;
  Phase phase = Phase::kCommitted;

  // "12.<txn>", "12.<txn>.visible" or "12.<txn>.done".
  std::string ToString() const;
  static std::optional<Head> Parse(std::string_view text);
  bool operator==(const Head&) const = default;
};

// Whether `text` can be the id of a table or a transaction, and so is safe in a path.
bool IsId(std::string_view text);

}  // namespace skep
