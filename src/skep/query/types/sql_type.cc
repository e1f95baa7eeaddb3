#include "skep/query/types/sql_type.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "skep/base/text.h"

namespace skep::query {
namespace {

struct Spellings {
  std::string_view spark;
  std::string_view duck;
  std::optional<TypeKind> stored;
};

// By Kind.
constexpr auto kSpellings = std::to_array<Spellings>({
    {"void", "INTEGER"},
    {"boolean", "BOOLEAN", TypeKind::kBoolean},
    {"tinyint", "TINYINT", TypeKind::kTinyInt},
    {"smallint", "SMALLINT", TypeKind::kSmallInt},
    {"int", "INTEGER", TypeKind::kInt},
    {"bigint", "BIGINT", TypeKind::kBigInt},
    {"decimal", "DECIMAL", TypeKind::kDecimal},
    {"float", "FLOAT", TypeKind::kFloat},
    {"double", "DOUBLE", TypeKind::kDouble},
    {"string", "VARCHAR", TypeKind::kString},
    {"binary", "BLOB", TypeKind::kBinary},
    {"date", "DATE", TypeKind::kDate},
    {"timestamp_ntz", "TIMESTAMP", TypeKind::kTimestampNtz},
    {"timestamp", "TIMESTAMPTZ", TypeKind::kTimestamp},
    {"interval", "INTEGER"},
    {"interval", "BIGINT"},
    {"array", "", TypeKind::kArray},
    {"map", "MAP", TypeKind::kMap},
    {"struct", "STRUCT", TypeKind::kStruct},
});

constexpr auto kUnitNames =
    std::to_array<std::string_view>({"year", "month", "day", "hour", "minute", "second"});

const Spellings& SpellingsOf(Kind kind) { return kSpellings.at(std::to_underlying(kind)); }

}  // namespace

SqlType SqlType::Decimal(int precision, int scale) {
  SqlType type(Kind::kDecimal);
  type.precision = precision;
  type.scale = scale;
  return type;
}

SqlType SqlType::Interval(TimeUnit first, TimeUnit last) {
  SqlType type(first <= TimeUnit::kMonth ? Kind::kYearMonth : Kind::kDayTime);
  type.first = first;
  type.last = last;
  return type;
}

SqlType SqlType::Array(SqlType element) {
  SqlType type(Kind::kArray);
  type.children = {std::move(element)};
  return type;
}

SqlType SqlType::Map(SqlType key, SqlType value) {
  SqlType type(Kind::kMap);
  type.children = {std::move(key), std::move(value)};
  return type;
}

SqlType SqlType::Struct(std::vector<std::string> names, std::vector<SqlType> fields) {
  SqlType type(Kind::kStruct);
  type.names = std::move(names);
  type.children = std::move(fields);
  return type;
}

SqlType SqlType::Of(const Type& stored) {
  const auto* found = std::ranges::find(kSpellings, stored.kind, &Spellings::stored);
  if (found == kSpellings.end()) return Kind::kString;
  SqlType type(static_cast<Kind>(found - kSpellings.begin()));
  if (type.kind == Kind::kDecimal) return Decimal(stored.precision, stored.scale);
  for (const Field& child : stored.children) {
    type.children.push_back(Of(child.type));
    if (type.kind == Kind::kStruct) type.names.push_back(child.name);
  }
  return type;
}

bool SqlType::Has(Kind wanted) const {
  return kind == wanted ||
         std::ranges::any_of(children, [&](const SqlType& child) { return child.Has(wanted); });
}

std::string ToString(const SqlType& type) {
  const std::string_view name = SpellingsOf(type.kind).spark;
  if (type.kind == Kind::kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  if (type.is_interval()) {
    std::string text = fmt::format("interval {}", kUnitNames.at(std::to_underlying(type.first)));
    if (type.last != type.first)
      text += fmt::format(" to {}", kUnitNames.at(std::to_underlying(type.last)));
    return text;
  }
  if (!type.is_nested()) return std::string(name);
  std::vector<std::string> inner;
  inner.reserve(type.children.size());
  for (std::size_t i = 0; i < type.children.size(); ++i)
    inner.push_back((type.names.empty() ? "" : type.names[i] + ":") + ToString(type.children[i]));
  return fmt::format("{}<{}>", name, Join(inner, ","));
}

std::optional<Type> StoredType(const SqlType& type) {
  const auto kind = SpellingsOf(type.kind).stored;
  if (!kind) return std::nullopt;
  Type stored{.kind = *kind, .precision = type.precision, .scale = type.scale};
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    auto child = StoredType(type.children[i]);
    if (!child) return std::nullopt;
    std::string name = type.kind == Kind::kStruct  ? type.names[i]
                       : type.kind == Kind::kArray ? "element"
                       : i == 0                    ? "key"
                                                   : "value";
    stored.children.push_back({.name = std::move(name), .type = *std::move(child)});
  }
  return stored;
}

std::string DuckType(const SqlType& type) {
  const std::string_view name = SpellingsOf(type.kind).duck;
  if (type.kind == Kind::kDecimal) return fmt::format("DECIMAL({},{})", type.precision, type.scale);
  if (type.kind == Kind::kArray) return DuckType(type.children[0]) + "[]";
  if (!type.is_nested()) return std::string(name);
  std::vector<std::string> inner;
  inner.reserve(type.children.size());
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    inner.push_back((type.names.empty() ? "" : DuckName(type.names[i]) + " ") +
                    DuckType(type.children[i]));
  }
  return fmt::format("{}({})", name, Join(inner, ", "));
}

std::string DuckString(std::string_view text) {
  // A query's text ends at a NUL.
  std::string quoted = fmt::format("'{}'", fmt::join(Split(text, '\''), "''"));
  if (!text.contains('\0')) return quoted;
  return fmt::format("({})", fmt::join(Split(quoted, '\0'), "' || chr(0) || '"));
}

std::string DuckName(std::string_view name) {
  return fmt::format(R"("{}")", fmt::join(Split(name, '"'), R"("")"));
}

}  // namespace skep::query
