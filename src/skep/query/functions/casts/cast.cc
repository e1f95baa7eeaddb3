#include "skep/query/functions/casts/cast.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "skep/query/functions/casts/cast_rules.h"
#include "skep/query/functions/casts/cell_order.h"
#include "skep/query/functions/times/time_literals.h"
#include "skep/query/functions/times/time_text.h"

namespace skep::query {
namespace {

// Whether `holds` for the two, or for two parts of them that are cast to each other.
bool AnyCastPair(const SqlType& from, const SqlType& to,
                 bool (*holds)(const SqlType&, const SqlType&)) {
  if (holds(from, to)) return true;
  for (std::size_t i = 0; HaveSameShape(from, to) && i < from.children.size(); ++i) {
    if (AnyCastPair(from.children[i], to.children[i], holds)) return true;
  }
  return false;
}

bool IsNoCast(const SqlType& from, const SqlType& to) { return FindConverter(from, to) == nullptr; }

bool IsLegacyCast(const SqlType& from, const SqlType& to) {
  return (from.is_integral() && to.kind == Kind::kBinary) ||
         (from.kind == Kind::kBoolean && to.kind == Kind::kTimestamp) ||
         (from.is_time() && to.kind == Kind::kBoolean) ||
         (from.kind == Kind::kDate && to.is_numeric());
}

bool ChangesKeys(const SqlType& from, const SqlType& to) {
  return from.kind == Kind::kMap && to.kind == Kind::kMap && from.children[0] != to.children[0];
}

bool MayLoseKeys(const SqlType& from, const SqlType& to) {
  return ChangesKeys(from, to) && MayBecomeNull(from.children[0], to.children[0]);
}

bool CastNeedsZone(const SqlType& from, const SqlType& to) {
  if (to.kind == Kind::kString) return from.Has(Kind::kTimestamp);
  if (to.kind != Kind::kTimestamp) return to.is_time() && from.kind == Kind::kTimestamp;
  return from.kind == Kind::kString || (from.is_time() && from != to);
}

// Whether DuckDB's cast cannot fail, and gives the same.
bool IsDuckCast(const SqlType& from, const SqlType& to) {
  if (from.kind == Kind::kBoolean) return to.is_integral() || to.kind == Kind::kString;
  if (to.kind == Kind::kDecimal) return DecimalHolds(to, from);
  if (from.is_integral() && to.kind == Kind::kString) return true;
  return (from.is_integral() || from.kind == Kind::kFloat) && to.is_numeric() &&
         to.kind > from.kind;
}

bool HasSoundKeys(Cell cell) {
  const SqlType& type = cell.type();
  if (cell.is_null() || !type.Has(Kind::kMap)) return true;
  std::unordered_set<Cell, CellHash, CellEqual> keys;
  const auto is_sound = [&](std::size_t i) {
    if (type.kind == Kind::kStruct) return HasSoundKeys(cell.field(i));
    if (type.kind == Kind::kArray) return HasSoundKeys(cell.element(i));
    return !cell.key(i).is_null() && keys.insert(cell.key(i)).second && HasSoundKeys(cell.value(i));
  };
  const std::size_t count = type.kind == Kind::kStruct ? type.children.size() : cell.size();
  return std::ranges::all_of(std::views::iota(0UZ, count), is_sound);
}

// Spark would make a map that breaks its own rules.
void CheckCastKeys(Row in, Slot out) {
  if (HasSoundKeys(in[0])) return out.Set(in[0]);
  out.Fail("a cast to " + ToString(out.type()) + " makes a key NULL, or two keys equal");
}

Result<void> CheckCast(const SqlType& from, const SqlType& to, bool ansi, bool is_try) {
  const auto refuse = [&](std::string hint) {
    return Refuse(fmt::format("cannot cast {} to {}", ToString(from), ToString(to)),
                  std::move(hint));
  };
  if (AnyCastPair(from, to, IsNoCast)) return refuse({});
  if ((!ansi || is_try) && AnyCastPair(from, to, MayLoseKeys))
    return refuse("a map's key could become NULL");
  // Within a nested value, TRY_CAST allows what the older mode does.
  if (is_try ? IsLegacyCast(from, to) : ansi && AnyCastPair(from, to, IsLegacyCast))
    return refuse(is_try ? "" : "CAST does so after SET spark.sql.ansi.enabled=false");
  return {};
}

}  // namespace

Result<Expr> Convert(Translation& query, Expr value, const SqlType& to, Conversion how,
                     bool is_lenient) {
  const SqlType from = value.type;
  if (from == to) return value;
  if (value.sql == Expr::Null().sql) return Expr::Null(to);
  if (from.kind == Kind::kNull || IsDuckCast(from, to)) {
    // What is always NULL may still raise an error.
    std::string sql =
        from.kind == Kind::kNull
            ? fmt::format("(CASE WHEN {} IS NULL THEN {} END)", value.sql, Expr::Null(to).sql)
            : fmt::format("CAST({} AS {})", value.sql, DuckType(to));
    return Expr{.sql = std::move(sql),
                .type = to,
                .is_constant = value.is_constant,
                .may_fail = value.may_fail};
  }
  if (AnyCastPair(from, to, CastNeedsZone) && !(value.literal && NamesItsZone(*value.literal)))
    how.zone = query.Zone();
  how.is_of_constant = value.is_constant;
  KernelOptions options{.identity = fmt::format("cast {} {} {} {}", how.is_strict,
                                                how.is_of_constant, how.zone.name(), how.column)};
  auto kernel = [convert = FindConverter(from, to), how = std::move(how)](Row in, Slot out) {
    convert(in[0], out, how);
  };
  SKEP_ASSIGN(value, query.Run({&value, 1}, to, is_lenient, std::move(kernel), std::move(options)));
  if (!AnyCastPair(from, to, ChangesKeys)) return value;
  return query.Run({&value, 1}, to, /*is_lenient=*/false, CheckCastKeys, {.identity = "cast keys"});
}

Result<Expr> Cast(Translation& query, Expr value, const SqlType& to, bool is_try) {
  if (value.type == to) return value;
  SKEP_TRY(CheckCast(value.type, to, query.ansi, is_try));
  if (value.is_constant && value.type.kind == Kind::kString && to.is_time()) {
    // A constant that fails does so again when a row needs it.
    const std::string text = query.Evaluate(value).value_or(std::nullopt).value_or("");
    if (auto special = SpecialTime(query, text, to.kind)) return *std::move(special);
  }
  return Convert(query, std::move(value), to, {.is_strict = query.ansi || is_try},
                 /*is_lenient=*/!query.ansi || is_try);
}

bool HaveSameShape(const SqlType& a, const SqlType& b) {
  return a.is_nested() && a.kind == b.kind && a.children.size() == b.children.size();
}

bool MayBecomeNull(const SqlType& from, const SqlType& to) {
  if (from == to || from.kind == Kind::kNull || to.kind == Kind::kString) return false;
  if (from.kind == Kind::kString) return to.kind != Kind::kBinary;
  if (from.is_time() && to.is_time()) return false;
  if (from.kind == Kind::kDate || to.kind == Kind::kDate) return true;
  if (to.kind == Kind::kDecimal) {
    const int whole = to.precision - to.scale;
    if (from.kind == Kind::kBoolean) return whole == 0;
    return !DecimalHolds(to, from) &&
           (from.kind != Kind::kDecimal || whole <= from.precision - from.scale);
  }
  if (from.kind == Kind::kTimestamp) return to.is_integral() && to.kind != Kind::kBigInt;
  return (from.is_floating() && to.kind == Kind::kTimestamp) ||
         (from.is_numeric() && !from.is_integral() && to.is_integral());
}

}  // namespace skep::query
