#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/query/functions/aggregates/parts.h"
#include "skep/query/functions/hashes/murmur.h"

namespace skep::query {
namespace {

// Distinct values are sorted, so that every run gives the same.
std::vector<OrderKey> UsualOrder(const Call& call) {
  if (call.aggregation.distinct) return {{call.args[0]}};
  if (call.aggregation.row_order.empty()) return {};
  return {{{.sql = call.aggregation.row_order, .type = Kind::kBigInt}}};
}

Expr OrEmpty(Expr list) {
  list.sql = fmt::format("coalesce({}, CAST([] AS {}))", list.sql, DuckType(list.type));
  return list;
}

Result<Expr> CollectList(Call& call) {
  SKEP_ASSIGN(Expr list, SortedValues(call, UsualOrder(call)));
  return OrEmpty(std::move(list));
}

// Of a STRING, an integer, a DATE or a TIMESTAMP.
std::uint32_t ScalaHash(Cell cell) {
  if (cell.type().kind == Kind::kString) return SparkMurmur3(cell.Text(), 42);
  const std::int64_t value = cell.Integer();
  return value == static_cast<std::int32_t>(value) ? value : value ^ (value >> 32);
}

// As Scala's HashSet has them: by bucket, and there by hash.
void SetInHashOrder(Row in, Slot out) {
  const Cell set = in[0];
  const std::size_t buckets = std::max<std::size_t>(16, std::bit_ceil(set.size() * 4 / 3 + 1));
  std::vector<std::tuple<std::size_t, std::int32_t, std::size_t>> places;
  places.reserve(set.size());
  for (std::size_t i = 0; i < set.size(); ++i) {
    std::uint32_t hash = ScalaHash(set.element(i));
    hash ^= hash >> 16;
    places.emplace_back(hash % buckets, static_cast<std::int32_t>(hash), i);
  }
  std::ranges::sort(places);
  out.Begin();
  for (const auto& [bucket, hash, i] : places) out.Append().Set(set.element(i));
}

// Spark promises no order, but scripts join the values into text all the same. So the common types
// get the order that it has in practice.
Result<Expr> CollectSet(Call& call) {
  const SqlType& type = call.type(0);
  if (type.Has(Kind::kMap)) return call.WrongType(0, "of a type without a map");
  call.aggregation.distinct = true;
  if (type.kind != Kind::kString && !type.is_integral() && !type.is_time())
    return CollectList(call);
  SKEP_ASSIGN(const Expr set, SortedValues(call, {}));
  return Finish(call, {OrEmpty(set)}, set.type, SetInHashOrder);
}

Result<Expr> ListAgg(Call& call) {
  if (call.type(0).kind == Kind::kBinary) return Refuse("it is not translated for binary values");
  call.Default(1, Expr::Null());
  SKEP_ASSIGN(const auto separator, call.ConstantText(1));
  SKEP_TRY(call.Take(0, Kind::kString));
  std::vector<OrderKey> keys = std::exchange(call.aggregation.within_group, {});
  if (keys.empty()) keys = UsualOrder(call);
  if (call.aggregation.distinct && (keys.size() > 1 || keys[0].value.sql != call.args[0].sql))
    return Refuse("with DISTINCT, WITHIN GROUP can order only by the text that is joined");
  SKEP_ASSIGN(const Expr pieces, SortedValues(call, keys));
  return call.Apply("array_join", {pieces, Expr::String(separator.value_or(""))});
}

}  // namespace

std::vector<Function> CollectionFunctions() {
  return {
      {"collect_list|array_agg", 1, 1, CollectList},
      {"collect_set", 1, 1, CollectSet},
      {"listagg|string_agg", 1, 2, ListAgg},
  };
}

}  // namespace skep::query
