#include "skep/format/text/row_parser.h"

#include <unordered_set>
#include <utility>

namespace skep {

TextRowParser::TextRowParser(const Type& row, const TextDialect& dialect, const TimeParser& times,
                             bool wants_nanoseconds)
    : LineParser(row, times, wants_nanoseconds), dialect_(dialect), times_(times) {}

Result<void> TextRowParser::Parse(std::string_view line) {
  ParseFields(line, 0, rows());
  rows().AppendNested();
  return {};
}

std::string_view TextRowParser::TakePiece(std::optional<std::string_view>& rest,
                                          std::size_t level) const {
  const std::string_view text = *rest;
  const char separator = dialect_.separators[level];
  std::size_t end = 0;
  if (dialect_.escape) {
    while (end < text.size() && text[end] != separator) end += text[end] == dialect_.escape ? 2 : 1;
  } else {
    end = text.find(separator);
  }
  rest = end < text.size() ? std::optional(text.substr(end + 1)) : std::nullopt;
  return text.substr(0, end);
}

std::string_view TextRowParser::Unescape(std::string_view text) {
  if (!dialect_.escape || !text.contains(*dialect_.escape)) return text;
  unescaped_.clear();
  for (std::size_t i = 0; i < text.size(); ++i) {
    char byte = text[i];
    if (byte == dialect_.escape && i + 1 < text.size()) {
      byte = text[++i];
      if (byte == 'n') byte = '\n';
      if (byte == 'r') byte = '\r';
    }
    unescaped_ += byte;
  }
  return unescaped_;
}

void TextRowParser::ParseValue(std::optional<std::string_view> text, std::size_t level,
                               ColumnBuilder& column) {
  if (!text || *text == dialect_.null || times_.options().IsNullText(*text)) {
    column.AppendNull();
    return;
  }
  switch (column.type().kind) {
    case TypeKind::kStruct:
      ParseFields(*text, level, column);
      break;
    case TypeKind::kArray:
      ParseItems(*text, level, column);
      break;
    case TypeKind::kMap:
      ParseEntries(*text, level, column);
      break;
    default:
      ParseScalar(*text, column);
      return;
  }
  column.AppendNested();
}

void TextRowParser::ParseScalar(std::string_view text, ColumnBuilder& column) {
  const TypeKind kind = column.type().kind;
  const bool is_string =
      kind == TypeKind::kString || kind == TypeKind::kVarchar || kind == TypeKind::kChar;
  if (IsTime(kind) && column.times().has_format() && column.AppendText(text) == ValueFault::kNone) {
    return;
  }
  AppendLikeHive(is_string ? Unescape(text) : text, column);
}

void TextRowParser::ParseFields(std::string_view text, std::size_t level, ColumnBuilder& column) {
  std::optional<std::string_view> rest = text;
  std::vector<ColumnBuilder>& fields = column.children();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (level == 0) BeginColumn(i);
    if (!rest || (dialect_.last_field_takes_rest && i + 1 == fields.size())) {
      ParseValue(std::exchange(rest, std::nullopt), level + 1, fields[i]);
    } else {
      ParseValue(TakePiece(rest, level), level + 1, fields[i]);
    }
  }
  if (rest && !rest->empty()) NoteLoss(*rest, "follows the last field, and would be left out");
}

void TextRowParser::ParseItems(std::string_view text, std::size_t level, ColumnBuilder& column) {
  if (text.empty()) return;
  for (std::optional<std::string_view> rest = text; rest;) {
    ParseValue(TakePiece(rest, level), level + 1, column.children()[0]);
  }
}

// An entry is left out if its key is NULL, or is that of an earlier one.
void TextRowParser::ParseEntries(std::string_view text, std::size_t level, ColumnBuilder& column) {
  if (text.empty()) return;
  ColumnBuilder& keys = column.children()[0];
  ColumnBuilder& trial = trial_keys_.try_emplace(&column.type(), keys.type(), times_).first->second;
  std::unordered_set<std::string> seen;
  for (std::optional<std::string_view> rest = text; rest;) {
    const std::string_view entry = TakePiece(rest, level);
    std::optional<std::string_view> value = entry;
    const std::string_view key = TakePiece(value, level + 1);
    const std::int64_t nulls = trial.null_count();
    ParseValue(key, level + 2, trial);
    if (trial.null_count() > nulls || !seen.emplace(trial.BytesAt(trial.length() - 1)).second) {
      NoteLoss(entry, "has a NULL or repeated key, and would be left out");
      continue;
    }
    ParseValue(key, level + 2, keys);
    ParseValue(value, level + 2, column.children()[1]);
  }
}

}  // namespace skep
