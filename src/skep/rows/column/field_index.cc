#include "skep/rows/column/field_index.h"

#include <algorithm>
#include <cstring>

namespace skep {
namespace {

constexpr std::size_t kMostOtherSpellings = 1000;
// Unknown names are kept for the whole run, only to be shown.
constexpr std::size_t kMostUnknownNameBytes = 1000;

}  // namespace

FieldIndex::FieldIndex(const NameMatcher& matcher, std::size_t fields, bool is_row)
    : matcher_(matcher), is_row_(is_row), mentioned_(fields), keys_(1) {
  key_by_spelling_.reserve(fields);
}

FieldIndex::Key* FieldIndex::Overflow(std::size_t index) {
  if (overflow_.empty()) {
    overflow_.resize((2 * mentioned_.size()) + 1);
    for (int i = 0; i < std::ssize(mentioned_); ++i) {
      overflow_[i].field = i;
      overflow_[mentioned_.size() + i].near_field = i;
    }
  }
  return &overflow_[index];
}

FieldIndex::Key* FieldIndex::Search(std::string_view spelling) {
  const auto found = key_by_spelling_.find(spelling);
  return found == key_by_spelling_.end() ? nullptr : found->second;
}

FieldIndex::Key* FieldIndex::Add(std::string_view spelling, std::string_view name) {
  static_assert(kUnknown == NameMatcher::kNone);
  const auto [match, distance] = matcher_.Find(name);
  const bool exact = distance <= NameMatcher::kOtherCase;
  const bool same_case = distance == NameMatcher::kExact && match != kUnknown;
  const int field = exact || is_row_ ? match : kUnknown;
  const bool full = keys_.size() > mentioned_.size() + kMostOtherSpellings;
  if (field == kUnknown) {
    if (full || name.size() > kMostUnknownNameBytes) return Overflow(2 * mentioned_.size());
  } else if (full && mentioned_[field] && !(same_case && spelling == name)) {
    return Overflow(exact ? field : mentioned_.size() + field);
  } else {
    mentioned_[field] = true;
  }
  Key& key = keys_.emplace_back(std::string(spelling), std::string(name));
  (exact ? key.field : key.near_field) = field;
  key.is_exact = same_case;
  const std::string lead = '"' + std::string(spelling.substr(0, sizeof(Lead))) + "\":";
  key.lead = 0;
  std::memcpy(&key.lead, lead.data(), std::min(lead.size(), sizeof(Lead)));
  std::memset(&key.lead_mask, 0xFF, std::min(lead.size(), sizeof(Lead)));
  key_by_spelling_.emplace(key.spelling, &key);
  return &key;
}

void FieldIndex::ReportUnknown(std::string_view prefix, UnknownFields& unknown) const {
  for (const Key& key : keys_) {
    if (key.count > 0) MergeUnknownFields({{std::string(prefix) + key.name, key.count}}, unknown);
  }
  for (const Key& key : overflow_) {
    if (key.count > 0) unknown[""] += key.count;
  }
}

}  // namespace skep
