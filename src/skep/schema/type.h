#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"

namespace skep {

enum class TypeKind : std::uint8_t {
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kVarchar,
  kChar,
  kBinary,
  kDate,
  kTimestamp,
  kTimestampNtz,  // A wall clock, to which no zone is applied.
  kArray,
  kMap,
  kStruct,
};

class Lexer;
struct Field;

// The most levels in a type: "array<int>" has two.
inline constexpr int kMaxTypeDepth = 64;

// A Hive type. Every value may be NULL, except a map's key.
struct Type {
  TypeKind kind = TypeKind::kString;
  int precision = 0;            // DECIMAL.
  int scale = 0;                // DECIMAL.
  int length = 0;               // CHAR and VARCHAR, in characters.
  std::vector<Field> children;  // ARRAY: "element". MAP: "key", "value". STRUCT: its fields.

  bool operator==(const Type&) const;
};

struct Field {
  std::string name;
  Type type;
  std::string comment;

  bool operator==(const Field&) const = default;
};

inline bool Type::operator==(const Type&) const = default;

// As the metastore spells it: "map<string,decimal(10,2)>". ParseType gives `type` back.
std::string ToString(const Type& type);
// Takes Hive's and Spark's spellings, and drops comments on struct fields. Fails with kBadInput.
Result<Type> ParseType(std::string_view text);
// The same for a type within a longer text.
Result<Type> ParseType(Lexer& lexer);

// Whether it is an ARRAY, a MAP or a STRUCT.
bool IsNested(const Type& type);
// Whether it is a DATE, or either kind of timestamp.
inline bool IsTime(TypeKind kind) {
  return kind == TypeKind::kDate || kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampNtz;
}
// Whether one of the fields has that kind, at any depth.
bool HasKind(std::span<const Field> fields, TypeKind kind);

}  // namespace skep
