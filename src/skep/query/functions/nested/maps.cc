#include <array>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/nested/arguments.h"
#include "skep/query/functions/nested/cell_set.h"
#include "skep/query/functions/nested/parts.h"

// The functions that make maps and take them apart.
namespace skep::query {
namespace {

// Fills a map, or stops the query at a key that is NULL or repeated.
class MapFiller {
 public:
  // Some of Spark's functions turn a key of -0.0 into 0.0.
  explicit MapFiller(bool keeps_negative_zero) : keeps_negative_zero_(keeps_negative_zero) {}

  void Begin(Slot out) {
    keys_.Clear();
    out.Begin();
  }

  bool Add(Cell key, Cell value, Slot out) {
    if (key.is_null() || !keys_.Insert(key)) {
      out.Fail(key.is_null() ? "a map's key cannot be NULL"
                             : fmt::format("a map would have {} twice", Describe(key)));
      return false;
    }
    const Slot::Entry entry = out.AppendEntry();
    if (!keeps_negative_zero_ && key.type().is_floating() && key.Real() == 0) {
      entry.key.SetReal(0);
    } else {
      entry.key.Set(key);
    }
    entry.value.Set(value);
    return true;
  }

 private:
  static std::string Describe(Cell key) {
    if (key.type().kind == Kind::kString) return "the key " + Quote(key.Text());
    return key.type().is_integral() ? fmt::format("the key {}", key.Integer()) : "a key";
  }

  bool keeps_negative_zero_;
  CellSet keys_{/*parts_zeros=*/false};
};

Result<SqlType> MapTypeOf(const SqlType& key, const SqlType& value) {
  if (key.Has(Kind::kMap)) return Refuse("a map's key cannot be or hold a map");
  return SqlType::Map(key, value);
}

Result<Expr> MakeMap(Call& call) {
  if (call.size() % 2 != 0) return Refuse("it takes keys and values in pairs");
  if (call.args.empty())
    return call.Sql(SqlType::Map(Kind::kNull, Kind::kNull), "CAST(map() AS {type})");
  std::array<std::vector<Expr>, 2> sides;
  for (std::size_t i = 0; i < call.size(); ++i) sides.at(i % 2).push_back(call.args[i]);
  SKEP_ASSIGN(const SqlType key, Unify(call.query, sides[0]));
  SKEP_ASSIGN(const SqlType value, Unify(call.query, sides[1]));
  for (std::size_t i = 0; i < call.size(); ++i) call.args[i] = std::move(sides.at(i % 2)[i / 2]);
  SKEP_ASSIGN(const SqlType type, MapTypeOf(key, value));
  const auto fill = [map = MapFiller(/*keeps_negative_zero=*/false)](Row in, Slot out) mutable {
    map.Begin(out);
    for (std::size_t i = 0; i < in.size(); i += 2) {
      if (!map.Add(in[i], in[i + 1], out)) return;
    }
  };
  return call.Run(type, fill, {.takes_nulls = true, .identity = "map"});
}

Result<Expr> MapFromArrays(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kArray));
  SKEP_TRY(TakeKind(call, 1, Kind::kArray));
  SKEP_ASSIGN(const SqlType type, MapTypeOf(call.type(0).children[0], call.type(1).children[0]));
  return call.Run(type, [map = MapFiller(/*keeps_negative_zero=*/true)](Row in, Slot out) mutable {
    if (in[0].size() != in[1].size()) {
      out.Fail(fmt::format("the arrays of a map's keys and values have the lengths {} and {}",
                           in[0].size(), in[1].size()));
      return;
    }
    map.Begin(out);
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      if (!map.Add(in[0].element(i), in[1].element(i), out)) return;
    }
  });
}

Result<Expr> FillFromPairs(const Call& call, bool keeps_negative_zero) {
  const SqlType& pair = call.type(0).children[0];
  SKEP_ASSIGN(const SqlType type, MapTypeOf(pair.children[0], pair.children[1]));
  return call.Run(type, [map = MapFiller(keeps_negative_zero)](Row in, Slot out) mutable {
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      if (!in[0].element(i).is_null()) continue;
      out.SetNull();
      return;
    }
    map.Begin(out);
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      if (!map.Add(in[0].element(i).field(0), in[0].element(i).field(1), out)) return;
    }
  });
}

Result<Expr> MapFromEntries(Call& call) {
  if (call.type(0).kind != Kind::kArray || call.type(0).children[0].names.size() != 2)
    return call.WrongType(0, "an array of structs with two fields");
  return FillFromPairs(call, /*keeps_negative_zero=*/false);
}

Result<Expr> MapConcat(Call& call) {
  if (call.args.empty())
    return call.Sql(SqlType::Map(Kind::kString, Kind::kString), "CAST(map() AS {type})");
  for (std::size_t i = 0; i < call.size(); ++i) SKEP_TRY(RequireKind(call, i, Kind::kMap));
  SKEP_ASSIGN(const SqlType type, Unify(call.query, call.args));
  return call.Run(type, [map = MapFiller(/*keeps_negative_zero=*/false)](Row in, Slot out) mutable {
    map.Begin(out);
    for (std::size_t part = 0; part < in.size(); ++part) {
      for (std::size_t i = 0; i < in[part].size(); ++i) {
        if (!map.Add(in[part].key(i), in[part].value(i), out)) return;
      }
    }
  });
}

Result<Expr> PartsOfMap(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kMap));
  const std::vector<SqlType>& sides = call.type(0).children;
  const SqlType part = call.name == "map_keys"     ? sides[0]
                       : call.name == "map_values" ? sides[1]
                                                   : SqlType::Struct({"key", "value"}, sides);
  return call.Sql(SqlType::Array(part), call.name + "({0})");
}

}  // namespace

Result<Expr> MapOfPairs(Translation& query, const Expr& pairs) {
  return FillFromPairs(Call(query, "map_from_entries", {pairs}), /*keeps_negative_zero=*/true);
}

std::vector<Function> MapFunctions() {
  return {
      {"map", 0, kAnyNumber, MakeMap},
      {"map_from_arrays", 2, 2, MapFromArrays},
      {"map_from_entries", 1, 1, MapFromEntries},
      {"map_concat", 0, kAnyNumber, MapConcat},
      {"map_keys|map_values|map_entries", 1, 1, PartsOfMap},
  };
}

}  // namespace skep::query
