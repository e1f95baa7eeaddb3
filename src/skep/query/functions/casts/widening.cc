#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/casts/cast_rules.h"

namespace skep::query {
namespace {

enum class Widening : std::uint8_t { kTightest, kDecimals, kText };

// Past 38 digits, those after the point give way.
SqlType WiderDecimal(const SqlType& a, const SqlType& b) {
  const int whole = std::max(a.precision - a.scale, b.precision - b.scale);
  const int scale = std::min(std::max(a.scale, b.scale), kMostDigits - whole);
  return SqlType::Decimal(whole + scale, scale);
}

std::optional<SqlType> WiderNumber(const SqlType& a, const SqlType& b, bool ansi, Widening how) {
  if (a.kind != Kind::kDecimal && b.kind != Kind::kDecimal) {
    const Kind wider = std::max(a.kind, b.kind);
    return ansi && wider == Kind::kFloat ? Kind::kDouble : wider;
  }
  if (a.is_integral() && DecimalHolds(b, a)) return b;
  if (b.is_integral() && DecimalHolds(a, b)) return a;
  if (how == Widening::kTightest) return std::nullopt;
  if (a.is_floating() || b.is_floating()) return Kind::kDouble;
  return WiderDecimal(DecimalFor(a), DecimalFor(b));
}

std::optional<SqlType> WiderThanText(const SqlType& other, bool ansi) {
  if (other.is_nested()) return std::nullopt;
  if (!ansi) {
    if (other.kind == Kind::kBinary || other.kind == Kind::kBoolean) return std::nullopt;
    return Kind::kString;
  }
  if (other.is_numeric()) return other.is_integral() ? Kind::kBigInt : Kind::kDouble;
  return other.is_interval() ? std::nullopt : std::optional(other);
}

std::optional<SqlType> Widen(const SqlType& a, const SqlType& b, bool ansi, Widening how) {
  if (a == b || b.kind == Kind::kNull) return a;
  if (a.kind == Kind::kNull) return b;
  if (a.is_numeric() && b.is_numeric()) return WiderNumber(a, b, ansi, how);
  if (a.is_time() && b.is_time()) return std::max(a.kind, b.kind);
  if (a.is_interval() && a.kind == b.kind)
    return SqlType::Interval(std::min(a.first, b.first), std::max(a.last, b.last));
  if (how == Widening::kText && (a.kind == Kind::kString || b.kind == Kind::kString))
    return WiderThanText(a.kind == Kind::kString ? b : a, ansi);
  if (!HaveSameShape(a, b) || !std::ranges::equal(a.names, b.names, EqualsIgnoreCase))
    return std::nullopt;
  SqlType wider = a;
  for (std::size_t i = 0; i < a.children.size(); ++i) {
    auto child = Widen(a.children[i], b.children[i], ansi, how);
    if (!child) return std::nullopt;
    wider.children[i] = *std::move(child);
  }
  const auto loses_keys = [&](const SqlType& map) {
    return map.kind == Kind::kMap && MayBecomeNull(map.children[0], wider.children[0]);
  };
  return loses_keys(a) || loses_keys(b) ? std::nullopt : std::optional(wider);
}

bool IsTextOrArrayOfIt(const SqlType& type) {
  return type.kind == Kind::kArray ? IsTextOrArrayOfIt(type.children[0])
                                   : type.kind == Kind::kString;
}

}  // namespace

SqlType DecimalFor(const SqlType& type) {
  switch (type.kind) {
    case Kind::kTinyInt:
      return SqlType::Decimal(3, 0);
    case Kind::kSmallInt:
      return SqlType::Decimal(5, 0);
    case Kind::kInt:
      return SqlType::Decimal(10, 0);
    case Kind::kBigInt:
      return SqlType::Decimal(20, 0);
    case Kind::kFloat:
      return SqlType::Decimal(14, 7);
    case Kind::kDouble:
      return SqlType::Decimal(30, 15);
    case Kind::kDecimal:
      return type;
    default:
      return SqlType::Decimal(kMostDigits, 18);
  }
}

bool DecimalHolds(const SqlType& wide, const SqlType& narrow) {
  if (wide.kind != Kind::kDecimal || (!narrow.is_integral() && narrow.kind != Kind::kDecimal))
    return false;
  const SqlType digits = DecimalFor(narrow);
  return wide.scale >= digits.scale &&
         wide.precision - wide.scale >= digits.precision - digits.scale;
}

std::optional<SqlType> TightestType(const SqlType& a, const SqlType& b, bool ansi) {
  return Widen(a, b, ansi, Widening::kTightest);
}

std::optional<SqlType> WiderType(const SqlType& a, const SqlType& b, bool ansi, bool allows_text) {
  return Widen(a, b, ansi, allows_text ? Widening::kText : Widening::kDecimals);
}

Result<SqlType> WiderType(std::span<const SqlType> types, bool ansi, bool allows_text) {
  // Outside ANSI mode text goes first, since it joins types that have nothing else in common.
  std::vector<SqlType> ordered(types.begin(), types.end());
  if (!ansi && allows_text) std::ranges::stable_partition(ordered, IsTextOrArrayOfIt);
  SqlType common;
  for (const SqlType& type : ordered) {
    auto wider = WiderType(common, type, ansi, allows_text);
    if (!wider) {
      return Refuse(fmt::format("{} and {} have no common type", ToString(common), ToString(type)),
                    "CAST one of them");
    }
    common = *std::move(wider);
  }
  return common;
}

Result<SqlType> Unify(Translation& query, std::span<Expr> values, bool allows_text) {
  std::vector<SqlType> types;
  types.reserve(values.size());
  for (const Expr& value : values) types.push_back(value.type);
  SKEP_ASSIGN(SqlType common, WiderType(types, query.ansi, allows_text));
  for (Expr& value : values) {
    SKEP_ASSIGN(value, Cast(query, std::move(value), common));
  }
  return common;
}

}  // namespace skep::query
