#include "skep/query/functions/nested/arguments.h"

#include <fmt/format.h>

#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/casts/cast_rules.h"

namespace skep::query {

Result<void> TakeKind(Call& call, std::size_t i, Kind kind) {
  if (call.type(i).kind != Kind::kNull) return RequireKind(call, i, kind);
  call.args[i] = Expr::Null(kind == Kind::kArray ? SqlType::Array(Kind::kNull)
                            : kind == Kind::kMap ? SqlType::Map(Kind::kNull, Kind::kNull)
                                                 : kind);
  return {};
}

Result<void> RequireKind(const Call& call, std::size_t i, Kind kind) {
  if (call.type(i).kind == kind) return {};
  return call.WrongType(i, kind == Kind::kArray ? "an array"
                           : kind == Kind::kMap ? "a map"
                                                : ToString(kind));
}

Result<void> TakePosition(Call& call, std::size_t i) {
  if (!call.type(i).is_integral() || call.type(i).kind == Kind::kBigInt)
    return call.WrongType(i, "int");
  return call.Take(i, Kind::kInt);
}

Result<void> RequireComparableElements(const Call& call) {
  if (!call.type(0).children[0].Has(Kind::kMap)) return {};
  return call.WrongType(0, "without maps, which cannot be compared");
}

Result<void> MatchElements(Call& call, std::size_t i, const std::optional<SqlType>& common) {
  SqlType holder = call.type(0);
  if (!common) {
    return call.WrongType(i, fmt::format("{}, as the {}", ToString(holder.children[0]),
                                         holder.kind == Kind::kMap ? "keys" : "elements"));
  }
  holder.children[0] = *common;
  SKEP_ASSIGN(call.args[0], Cast(call.query, call.args[0], holder));
  SKEP_ASSIGN(call.args[i], Cast(call.query, call.args[i], *common));
  return {};
}

Result<void> MatchElements(Call& call, std::size_t i) {
  return MatchElements(call, i,
                       TightestType(call.type(0).children[0], call.type(i), kWidensAsAnsi));
}

}  // namespace skep::query
