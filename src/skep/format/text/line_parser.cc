#include "skep/format/text/line_parser.h"

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/text/scalar_reader.h"

namespace skep {
namespace {

bool HasOnly(std::string_view text, std::string_view bytes) {
  return text.find_first_not_of(bytes) == std::string_view::npos;
}

// As ISO 8601 has it, or with a space before the time of day.
bool IsPlainTime(std::string_view text, bool may_have_offset) {
  constexpr std::size_t kDateBytes = 10;
  return text.size() >= kDateBytes && text[4] == '-' && text[7] == '-' &&
         HasOnly(text.substr(kDateBytes), may_have_offset ? "0123456789:.T +-Z" : "0123456789:.T ");
}

}  // namespace

void LineParser::NoteLoss(std::string_view text, std::string_view what_happens) {
  if (!loss_.empty()) return;
  loss_ = fmt::format("{} at column {} ({}) {}", Quote(text), column_->name,
                      ToString(column_->type), what_happens);
}

Failure LineParser::Misfit(std::string_view text) const {
  return Fail(ErrorCode::kBadInput,
              fmt::format("{} does not fit column {} ({})", Quote(text), column_->name,
                          ToString(column_->type)),
              "engines fail on such a value, or make NULL of it; mend the line, or read the table "
              "with its own engine");
}

bool LineParser::AppendLikeHive(std::string_view text, ColumnBuilder& column) {
  switch (AppendAsHiveReads(text, column)) {
    case TextLoss::kNothing:
      break;
    case TextLoss::kNanoseconds:
      if (wants_nanoseconds_) NoteLoss(text, "has digits beyond a microsecond");
      break;
    case TextLoss::kEnd:
      NoteLoss(text, "would be rounded or cut");
      break;
    case TextLoss::kAll:
      NoteLoss(text, "would read as NULL");
      return false;
    case TextLoss::kNotUtf8:
      NoteLoss(text, "is not UTF-8");
      break;
  }
  return true;
}

Result<void> LineParser::AppendLikeSpark(std::string_view text, ColumnBuilder& column) {
  const auto exactly = [&] { return column.AppendText(text) == ValueFault::kNone; };
  const auto appended = [&] {
    switch (const TypeKind kind = column.type().kind) {
      case TypeKind::kTinyInt:
      case TypeKind::kSmallInt:
      case TypeKind::kInt:
      case TypeKind::kBigInt:
        return HasOnly(text, "+-0123456789") && exactly();
      case TypeKind::kTimestamp:
      case TypeKind::kTimestampNtz:
        return IsPlainTime(text, kind == TypeKind::kTimestamp) && exactly();
      case TypeKind::kDecimal:
        return text == Trim(text) && AppendLikeHive(text, column);
      case TypeKind::kFloat:
      case TypeKind::kDouble:
      case TypeKind::kDate:
      case TypeKind::kString:
        return AppendLikeHive(text, column);
      default:
        return exactly();
    }
  };
  return appended() ? Result<void>() : Misfit(text);
}

}  // namespace skep
