#include "skep/commit/head.h"

#include "skep/base/text.h"

namespace skep {

std::string CommitId::ToString() const { return std::to_string(number) + "." + txn; }

std::optional<CommitId> CommitId::Parse(std::string_view text) {
  const auto parts = Split(text, '.');
  if (parts.size() < 2 || !IsId(parts[1])) return std::nullopt;
  const auto number = ParseInteger(parts[0]);
  if (!number || *number < 0) return std::nullopt;
  return CommitId{.number = *number, .txn = std::string(parts[1])};
}

std::string Head::ToString() const {
  if (phase == Phase::kCommitted) return commit.ToString();
  return commit.ToString() + (phase == Phase::kVisible ? ".visible" : ".done");
}

std::optional<Head> Head::Parse(std::string_view text) {
  const auto commit = CommitId::Parse(text);
  if (!commit) return std::nullopt;
  for (const Phase phase : {Phase::kCommitted, Phase::kVisible, Phase::kDone}) {
    Head head{.commit = *commit, .phase = phase};
    if (head.ToString() == text) return head;
  }
  return std::nullopt;
}

bool IsId(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace skep
