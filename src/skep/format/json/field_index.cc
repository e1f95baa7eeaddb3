#include "skep/format/json/field_index.h"

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr std::size_t kMostOtherSpellings = 1000;
// Unknown names are kept for the whole run, only to be shown.
constexpr std::size_t kMostUnknownNameBytes = 1000;

}  // namespace

FieldIndex::FieldIndex(std::span<const Field> fields)
    : mentioned_(fields.size()), keys_(1), overflow_(fields.size() + 1) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    field_by_lower_name_.emplace(ToLower(fields[i].name), i);
    overflow_[i].field = i;
  }
}

FieldIndex::Key* FieldIndex::Search(std::string_view spelling) {
  const auto found = key_by_spelling_.find(spelling);
  return found == key_by_spelling_.end() ? nullptr : found->second;
}

FieldIndex::Key* FieldIndex::Add(std::string_view spelling, std::string_view name) {
  const auto found = field_by_lower_name_.find(ToLower(name));
  const int field = found == field_by_lower_name_.end() ? kUnknown : found->second;
  const bool full = keys_.size() > mentioned_.size() + kMostOtherSpellings;
  if (field == kUnknown) {
    if (full || name.size() > kMostUnknownNameBytes) return &overflow_.back();
  } else if (full && mentioned_[field]) {
    return &overflow_[field];
  } else {
    mentioned_[field] = true;
  }
  Key& key = keys_.emplace_back(std::string(spelling), std::string(name), field);
  key_by_spelling_.emplace(key.spelling, &key);
  return &key;
}

void FieldIndex::ReportUnknown(std::string_view prefix, UnknownFields& unknown) const {
  for (const Key& key : keys_) {
    if (key.field == kUnknown && key.count > 0) {
      MergeUnknownFields({{std::string(prefix) + key.name, key.count}}, unknown);
    }
  }
  if (overflow_.back().count > 0) unknown[""] += overflow_.back().count;
}

}  // namespace skep
