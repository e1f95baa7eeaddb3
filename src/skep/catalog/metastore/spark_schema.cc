#include "skep/catalog/metastore/spark_schema.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "skep/base/text.h"
#include "skep/catalog/metastore/values.h"
#include "skep/schema/lexer.h"

namespace skep::metastore {
namespace {

using Json = nlohmann::json;

constexpr const char* kSchemaKey = "spark.sql.sources.schema";
constexpr const char* kWithLengths = "__CHAR_VARCHAR_TYPE_STRING";
constexpr const char* kCollations = "__COLLATIONS";

std::string SpellField(const Json& field, int depth);

// In HiveQL, so that one parser judges all types.
std::string SpellType(const Json& type, int depth) {
  if (type.is_string()) return type;
  std::string kind = type.at("type");
  if (++depth > kMaxTypeDepth) return kind;
  if (kind == "array") return fmt::format("array<{}>", SpellType(type.at("elementType"), depth));
  if (kind == "map") {
    return fmt::format("map<{},{}>", SpellType(type.at("keyType"), depth),
                       SpellType(type.at("valueType"), depth));
  }
  if (kind != "struct") return kind;
  std::vector<std::string> members;
  for (const Json& field : type.at("fields")) {
    members.push_back(QuoteIdentifier(field.at("name").get<std::string>()) + ":" +
                      SpellField(field, depth));
  }
  return fmt::format("struct<{}>", Join(members, ","));
}

std::string SpellField(const Json& field, int depth) {
  const auto metadata = field.find("metadata");
  if (metadata != field.end() && metadata->contains(kWithLengths))
    return metadata->at(kWithLengths);
  const bool is_collated = metadata != field.end() && metadata->contains(kCollations);
  return SpellType(field.at("type"), depth) + (is_collated ? " with a collation" : "");
}

Json ComposeField(const Field& field);

Json ComposeType(const Type& type) {
  const std::vector<Field>& inner = type.children;
  switch (type.kind) {
    case TypeKind::kTinyInt:
      return "byte";
    case TypeKind::kSmallInt:
      return "short";
    case TypeKind::kInt:
      return "integer";
    case TypeKind::kBigInt:
      return "long";
    case TypeKind::kArray:
      return {
          {"type", "array"}, {"elementType", ComposeType(inner[0].type)}, {"containsNull", true}};
    case TypeKind::kMap:
      return {{"type", "map"},
              {"keyType", ComposeType(inner[0].type)},
              {"valueType", ComposeType(inner[1].type)},
              {"valueContainsNull", true}};
    case TypeKind::kStruct:
      return {{"type", "struct"},
              {"fields",
               inner | std::views::transform(ComposeField) | std::ranges::to<Json::array_t>()}};
    default:
      return ToString(type);
  }
}

Json ComposeField(const Field& field) {
  Json metadata = Json::object();
  if (!field.comment.empty()) metadata["comment"] = field.comment;
  return {{"name", field.name},
          {"type", ComposeType(field.type)},
          {"nullable", true},
          {"metadata", metadata}};
}

std::string PartKey(std::size_t part) { return fmt::format("{}.part.{}", kSchemaKey, part); }

std::string SchemaText(const Properties& parameters) {
  std::string text = Lookup(parameters, kSchemaKey);
  if (!text.empty()) return text;
  for (std::size_t i = 0; parameters.contains(PartKey(i)); ++i) text += parameters.at(PartKey(i));
  return text;
}

Failure DamagedSchema() {
  return Fail(ErrorCode::kRefused, "the schema that Spark stored for it is missing or damaged");
}

void StoreSchema(Properties& parameters, const Json& schema) {
  // What older metastores can store in a parameter.
  constexpr std::size_t kPartBytes = 4000;
  // In ASCII, so that no part ends within a character.
  const std::string text = schema.dump(-1, ' ', /*ensure_ascii=*/true);
  parameters.erase(kSchemaKey);
  for (std::size_t i = 0; parameters.erase(PartKey(i)) > 0;) ++i;
  std::size_t parts = 0;
  for (; parts * kPartBytes < text.size(); ++parts)
    parameters[PartKey(parts)] = text.substr(parts * kPartBytes, kPartBytes);
  parameters[fmt::format("{}.numParts", kSchemaKey)] = std::to_string(parts);
}

void WidenField(Json& field, const Type& wanted);

// In place, so that what skep does not know of a struct's fields stays.
void WidenType(Json& type, const Type& wanted) {
  const std::vector<Field>& inner = wanted.children;
  if (wanted.kind == TypeKind::kArray) {
    WidenType(type.at("elementType"), inner[0].type);
  } else if (wanted.kind == TypeKind::kMap) {
    WidenType(type.at("valueType"), inner[1].type);
  } else if (wanted.kind == TypeKind::kStruct) {
    Json& fields = type.at("fields");
    for (std::size_t i = 0; i < inner.size(); ++i) {
      if (i == fields.size()) fields.push_back(ComposeField(inner[i]));
      WidenField(fields[i], inner[i].type);
    }
  } else {
    type = ComposeType(wanted);
  }
}

void WidenField(Json& field, const Type& wanted) {
  WidenType(field.at("type"), wanted);
  // The type now has the lengths itself.
  if (field.contains("metadata")) field["metadata"].erase(kWithLengths);
}

}  // namespace

void SetSparkSchema(Properties& parameters, const std::vector<Field>& columns) {
  StoreSchema(parameters, ComposeType({.kind = TypeKind::kStruct, .children = columns}));
}

Result<void> ChangeSparkSchema(Properties& parameters, const std::vector<Field>& added,
                               const std::vector<ColumnChange>& changed,
                               const std::vector<Field>& keys) {
  const std::string text = SchemaText(parameters);
  if (text.empty() || (added.empty() && changed.empty())) return {};
  try {
    Json schema = Json::parse(text);
    auto& fields = schema.at("fields").get_ref<Json::array_t&>();
    const auto is_key = [&](const Json& field) {
      const std::string name = field.at("name");
      return std::ranges::any_of(
          keys, [&](const Field& key) { return EqualsIgnoreCase(key.name, name); });
    };
    fields.insert_range(std::ranges::stable_partition(fields, std::not_fn(is_key)).begin(),
                        added | std::views::transform(ComposeField));
    for (Json& field : fields) {
      for (const auto& [name, type, comment] : changed) {
        if (!EqualsIgnoreCase(name, field.at("name").get<std::string>())) continue;
        if (type) WidenField(field, *type);
        if (comment) field["metadata"]["comment"] = *comment;
      }
    }
    StoreSchema(parameters, schema);
    return {};
  } catch (const Json::exception&) {
    return DamagedSchema();
  }
}

Result<std::vector<SpelledTable::Column>> ReadSparkSchema(const Properties& parameters) {
  try {
    const Json schema = Json::parse(SchemaText(parameters));
    std::vector<SpelledTable::Column> columns;
    for (const Json& field : schema.at("fields")) {
      const std::string name = field.at("name");
      const std::string type = SpellField(field, 0);
      const std::string comment = field.value("metadata", Json::object()).value("comment", "");
      columns.emplace_back(name, type, comment);
    }
    return columns;
  } catch (const Json::exception&) {
    return DamagedSchema();
  }
}

}  // namespace skep::metastore
