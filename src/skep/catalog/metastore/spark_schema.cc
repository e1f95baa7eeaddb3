#include "skep/catalog/metastore/spark_schema.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "skep/base/text.h"
#include "skep/catalog/metastore/values.h"
#include "skep/schema/lexer.h"

namespace skep::metastore {
namespace {

using Json = nlohmann::json;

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
  const char* const kWithLengths = "__CHAR_VARCHAR_TYPE_STRING";
  if (metadata != field.end() && metadata->contains(kWithLengths))
    return metadata->at(kWithLengths);
  return SpellType(field.at("type"), depth);
}

}  // namespace

Result<std::vector<Field>> ReadSparkSchema(const Properties& parameters) {
  std::string text = Lookup(parameters, "spark.sql.sources.schema");
  const bool in_parts = text.empty();
  for (int i = 0; in_parts; ++i) {
    const std::string part = Lookup(parameters, fmt::format("spark.sql.sources.schema.part.{}", i));
    if (part.empty()) break;
    text += part;
  }
  try {
    const Json schema = Json::parse(text);
    std::vector<Field> fields;
    for (const Json& field : schema.at("fields")) {
      const std::string name = field.at("name");
      const std::string spelled = SpellField(field, 0);
      auto type = ParseType(spelled);
      if (!type) {
        return Fail(ErrorCode::kRefused,
                    fmt::format("its column {} has the type {}", Quote(name), Quote(spelled)));
      }
      fields.push_back({.name = name, .type = *std::move(type)});
    }
    return fields;
  } catch (const Json::exception&) {
    return Fail(ErrorCode::kRefused, "the schema that Spark stored for it is missing or damaged");
  }
}

}  // namespace skep::metastore
