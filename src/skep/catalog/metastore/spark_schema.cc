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
  return SpellType(field.at("type"), depth);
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

}  // namespace

Result<void> ExtendSparkSchema(Properties& parameters, const std::vector<Field>& added,
                               const std::vector<Field>& keys) {
  // What older metastores can store in a parameter.
  constexpr std::size_t kPartBytes = 4000;
  std::string text = SchemaText(parameters);
  if (text.empty()) return {};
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
    // In ASCII, so that no part ends within a character.
    text = schema.dump(-1, ' ', /*ensure_ascii=*/true);
  } catch (const Json::exception&) {
    return DamagedSchema();
  }
  parameters.erase(kSchemaKey);
  for (std::size_t i = 0; parameters.erase(PartKey(i)) > 0;) ++i;
  std::size_t parts = 0;
  for (; parts * kPartBytes < text.size(); ++parts)
    parameters[PartKey(parts)] = text.substr(parts * kPartBytes, kPartBytes);
  parameters[fmt::format("{}.numParts", kSchemaKey)] = std::to_string(parts);
  return {};
}

Result<std::vector<Field>> ReadSparkSchema(const Properties& parameters) {
  try {
    const Json schema = Json::parse(SchemaText(parameters));
    std::vector<Field> fields;
    for (const Json& field : schema.at("fields")) {
      const std::string name = field.at("name");
      const std::string spelled = SpellField(field, 0);
      SKEP_ASSIGN(fields.emplace_back(), ReadColumn(name, spelled));
    }
    return fields;
  } catch (const Json::exception&) {
    return DamagedSchema();
  }
}

}  // namespace skep::metastore
