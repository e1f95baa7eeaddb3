#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/translate/expression.h"

namespace skep::query {
namespace {

const Window* FindWindow(Translator& query, const Window& window, const Select& select) {
  const Window* found = &window;
  // One may name another, but no chain is longer than the list.
  for (std::size_t step = 0; !found->name.empty(); ++step) {
    const auto named = std::ranges::find_if(select.windows, [&](const auto& candidate) {
      return EqualsIgnoreCase(candidate.first, found->name);
    });
    if (named == select.windows.end() || step > select.windows.size()) {
      query.Report(found->at, "there is no window " + Quote(found->name));
      return nullptr;
    }
    found = &named->second;
  }
  return found;
}

// Makes the key and the distance from it numbers of one type, in which no sum overflows.
Result<Expr> RangeDistance(Translator& query, OrderKey& key, const SqlType& type, Expr distance) {
  const bool in_days = distance.type.kind == Kind::kDayTime && distance.type.last == TimeUnit::kDay;
  if (!distance.is_constant) return Refuse("the distance of a RANGE must be constant");
  if (type.kind == Kind::kDate && (distance.type.is_integral() || in_days)) {
    if (key.value.type == type)
      key.value = {fmt::format("({} - DATE '1970-01-01')", key.value.sql), Kind::kBigInt};
    return Expr{fmt::format("({} // {})", distance.sql, in_days ? kMicrosPerDay : 1),
                Kind::kBigInt};
  }
  if (type.kind == Kind::kTimestamp && distance.type.kind == Kind::kDayTime) {
    SKEP_ASSIGN(const auto micros, query.Evaluate({distance.sql, Kind::kBigInt}));
    // Spark counts whole days on the zone's clocks.
    if (micros.and_then(ParseInteger) >= kMicrosPerDay && query.Zone().name().contains('/'))
      return Refuse("a RANGE of days over a TIMESTAMP needs a zone without summer time",
                    "order by unix_timestamp(t), or by to_date(t)");
    if (key.value.type == type)
      key.value = {fmt::format("epoch_us({})", key.value.sql), Kind::kBigInt};
    return distance;
  }
  if (!type.is_numeric() || !distance.type.is_numeric() ||
      (type.is_integral() && !distance.type.is_integral())) {
    return Refuse(fmt::format("a RANGE over {} cannot have a distance of {}", ToString(type),
                              ToString(distance.type)),
                  "order by a number");
  }
  return Cast(query, std::move(distance), type);
}

std::optional<std::string> TranslateBound(Translator& query, const Window& window,
                                          const FrameBound& bound, std::vector<OrderKey>& order,
                                          const SqlType& order_type) {
  if (!bound.offset) return bound.words;
  if (!window.is_range) {
    return TranslateCount(query, *bound.offset, "ROWS").transform([&](std::int64_t count) {
      return fmt::format("{} {}", count, bound.words);
    });
  }
  if (order.size() != 1) {
    query.Report(window.at, "a RANGE with a distance needs one key in ORDER BY");
    return std::nullopt;
  }
  const Relation nothing;
  Facts facts;
  auto distance =
      TranslateValue(query, *bound.offset, {.scope = {nothing}, .clause = "RANGE"}, facts);
  if (distance)
    distance = query.Note(bound.offset->at, RangeDistance(query, order[0], order_type, *distance));
  return distance.transform([&](const Expr& value) { return value.sql + " " + bound.words; });
}

}  // namespace

bool TranslateWindow(Translator& query, const Window& window, const Place& place, Facts& facts,
                     Aggregation& aggregation) {
  const Window* const found = FindWindow(query, window, *place.windows_of);
  if (found == nullptr) return false;
  Place inner = place;
  inner.windows_of = nullptr;
  inner.clause = "OVER";
  const auto partition = TranslateValues(query, found->partition, inner, facts);
  auto order = TranslateOrder(query, found->order, inner, facts);
  if (!partition || !order) return false;
  if (found->is_range && order->empty() &&
      !std::ranges::all_of(found->frame, [](const FrameBound& bound) {
        return bound.words.starts_with("UNBOUNDED");
      })) {
    query.Report(found->at, "a RANGE needs ORDER BY");
    return false;
  }
  std::vector<std::string> bounds;
  const SqlType order_type = order->empty() ? SqlType() : order->front().value.type;
  for (const FrameBound& bound : found->frame) {
    auto text = TranslateBound(query, *found, bound, *order, order_type);
    if (!text) return false;
    bounds.push_back(*std::move(text));
  }
  std::string sql;
  for (const Expr& key : *partition) {
    if (!CheckOrderable(query, found->at, key.type, "PARTITION BY")) return false;
    sql += (&key == partition->data() ? "PARTITION BY " : ", ") + key.sql;
  }
  for (const OrderKey& key : *order)
    sql += (&key == order->data() ? " ORDER BY " : ", ") + key.Sql();
  if (order->empty() && place.grouping == nullptr && !place.row_order.empty()) {
    sql += fmt::format(" ORDER BY {}", place.row_order);
    if (bounds.empty()) sql += " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
  }
  if (!bounds.empty())
    sql += fmt::format(" {} BETWEEN {} AND {}", found->is_range ? "RANGE" : "ROWS", bounds[0],
                       bounds[1]);
  aggregation.over = "OVER (" + sql + ")";
  aggregation.has_order = !order->empty();
  aggregation.has_frame = !bounds.empty();
  return true;
}

}  // namespace skep::query
