#include "skep/schema/type.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/schema/lexer.h"

namespace skep {
namespace {

constexpr int kMaxPrecision = 38;
constexpr int kDefaultPrecision = 10;
constexpr int kMaxCharLength = 255;
constexpr int kMaxVarcharLength = 65535;

struct Spelling {
  std::string_view name;
  TypeKind kind;
};

// The first spelling of a kind is the metastore's.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"boolean", TypeKind::kBoolean},
    {"tinyint", TypeKind::kTinyInt},
    {"smallint", TypeKind::kSmallInt},
    {"int", TypeKind::kInt},
    {"bigint", TypeKind::kBigInt},
    {"float", TypeKind::kFloat},
    {"double", TypeKind::kDouble},
    {"decimal", TypeKind::kDecimal},
    {"string", TypeKind::kString},
    {"varchar", TypeKind::kVarchar},
    {"char", TypeKind::kChar},
    {"binary", TypeKind::kBinary},
    {"date", TypeKind::kDate},
    {"timestamp", TypeKind::kTimestamp},
    {"array", TypeKind::kArray},
    {"map", TypeKind::kMap},
    {"struct", TypeKind::kStruct},
    {"byte", TypeKind::kTinyInt},
    {"short", TypeKind::kSmallInt},
    {"integer", TypeKind::kInt},
    {"long", TypeKind::kBigInt},
    {"real", TypeKind::kFloat},
    {"dec", TypeKind::kDecimal},
    {"numeric", TypeKind::kDecimal},
    {"character", TypeKind::kChar},
    {"timestamp_ltz", TypeKind::kTimestamp},
    {"timestamp_ntz", TypeKind::kTimestampNtz},
});

struct Unsupported {
  std::string_view name;
  std::string_view hint;
};

constexpr auto kUnsupported = std::to_array<Unsupported>({
    {"UNIONTYPE", "use a STRUCT with one field for each alternative"},
    {"UNION", "use a STRUCT with one field for each alternative"},
    {"TIMESTAMP WITH LOCAL TIME ZONE", "use TIMESTAMP"},
    {"TIMESTAMP WITH TIME ZONE", "use TIMESTAMP"},
    {"TIMESTAMP WITHOUT TIME ZONE", "use TIMESTAMP_NTZ"},
    {"TIMESTAMPLOCALTZ", "use TIMESTAMP"},
    {"DATETIME", "use TIMESTAMP"},
    {"TIME", "use STRING or TIMESTAMP"},
    {"INTERVAL", "use BIGINT, in a unit of your choice"},
    {"VARIANT", "use STRING, MAP or STRUCT"},
    {"VOID", "name the type that the values will have"},
});

Result<Type> ParseAtDepth(Lexer& lexer, int depth);

Result<TypeKind> ParseKind(Lexer& lexer) {
  for (const auto& [name, hint] : kUnsupported) {
    if (lexer.At(name)) {
      return lexer.Reject(fmt::format("the type {} is not supported", name), std::string(hint));
    }
  }
  if (lexer.Accept("DOUBLE PRECISION")) return TypeKind::kDouble;
  for (const auto& [name, kind] : kSpellings) {
    if (lexer.Accept(name)) return kind;
  }
  std::vector<std::string> names;
  names.reserve(kSpellings.size());
  for (const Spelling& spelling : kSpellings) names.emplace_back(spelling.name);
  return lexer.Expected("a type", DidYouMean(lexer.PeekWord(), names));
}

Result<void> ParseDigits(Lexer& lexer, Type& type) {
  type.precision = kDefaultPrecision;
  if (!lexer.Accept("(")) return {};
  SKEP_ASSIGN(type.precision, lexer.Integer("a precision", 1, kMaxPrecision));
  if (lexer.Accept(",")) {
    SKEP_ASSIGN(type.scale, lexer.Integer("a scale", 0, type.precision));
  }
  return lexer.Expect(")");
}

Result<void> ParseLength(Lexer& lexer, Type& type) {
  if (!lexer.Accept("(")) return lexer.Expected("a length in parentheses", "STRING needs none");
  const int most = type.kind == TypeKind::kChar ? kMaxCharLength : kMaxVarcharLength;
  SKEP_ASSIGN(type.length, lexer.Integer("a length", 1, most));
  return lexer.Expect(")");
}

Result<void> ParseChild(Lexer& lexer, std::string name, int depth, Type& parent) {
  SKEP_ASSIGN(Type type, ParseAtDepth(lexer, depth + 1));
  parent.children.push_back({.name = std::move(name), .type = std::move(type)});
  return {};
}

Result<void> ParseStructFields(Lexer& lexer, int depth, Type& type) {
  std::set<std::string> seen;
  do {
    const Lexer start = lexer;
    SKEP_ASSIGN(std::string name, lexer.Identifier("a field name"));
    if (!seen.insert(ToLower(name)).second) {
      return start.Reject(fmt::format("the struct has two fields named {}", Quote(name)),
                          "names are compared without regard to letter case");
    }
    lexer.Accept(":");
    SKEP_TRY(ParseChild(lexer, std::move(name), depth, type));
    if (lexer.At("NOT NULL")) return lexer.Reject("NOT NULL is not supported", "remove it");
    if (lexer.Accept("COMMENT")) SKEP_TRY(lexer.String("a comment"));
  } while (lexer.Accept(","));
  return {};
}

Result<void> ParseChildren(Lexer& lexer, int depth, Type& type) {
  SKEP_TRY(lexer.Expect("<"));
  if (type.kind == TypeKind::kArray) {
    SKEP_TRY(ParseChild(lexer, "element", depth, type));
  } else if (type.kind == TypeKind::kMap) {
    SKEP_TRY(ParseChild(lexer, "key", depth, type));
    SKEP_TRY(lexer.Expect(","));
    SKEP_TRY(ParseChild(lexer, "value", depth, type));
  } else {
    SKEP_TRY(ParseStructFields(lexer, depth, type));
  }
  return lexer.Expect(">");
}

Result<Type> ParseAtDepth(Lexer& lexer, int depth) {
  if (depth > kMaxTypeDepth) {
    return lexer.Reject(fmt::format("the type is nested more than {} levels deep", kMaxTypeDepth));
  }
  Type type;
  SKEP_ASSIGN(type.kind, ParseKind(lexer));
  if (type.kind == TypeKind::kDecimal) {
    SKEP_TRY(ParseDigits(lexer, type));
  } else if (type.kind == TypeKind::kChar || type.kind == TypeKind::kVarchar) {
    SKEP_TRY(ParseLength(lexer, type));
  } else if (IsNested(type)) {
    SKEP_TRY(ParseChildren(lexer, depth, type));
  }
  if (!lexer.Accept("COLLATE UTF8_BINARY") && lexer.At("COLLATE")) {
    return lexer.Reject("COLLATE is not supported", "remove it; strings compare byte by byte");
  }
  return type;
}

}  // namespace

std::string ToString(const Type& type) {
  const std::string_view name = std::ranges::find(kSpellings, type.kind, &Spelling::kind)->name;
  if (type.kind == TypeKind::kDecimal) {
    return fmt::format("{}({},{})", name, type.precision, type.scale);
  }
  if (type.kind == TypeKind::kChar || type.kind == TypeKind::kVarchar) {
    return fmt::format("{}({})", name, type.length);
  }
  if (!IsNested(type)) return std::string(name);
  std::vector<std::string> children;
  for (const Field& child : type.children) {
    const std::string label =
        type.kind == TypeKind::kStruct ? QuoteIdentifier(child.name) + ":" : "";
    children.push_back(label + ToString(child.type));
  }
  return fmt::format("{}<{}>", name, Join(children, ","));
}

Result<Type> ParseType(Lexer& lexer) { return ParseAtDepth(lexer, 1); }

Result<Type> ParseType(std::string_view text) {
  Lexer lexer(text, ErrorCode::kBadInput);
  SKEP_ASSIGN(Type type, ParseType(lexer));
  if (!lexer.AtEnd()) return lexer.Expected("the end of the type");
  return type;
}

bool IsNested(const Type& type) {
  return type.kind == TypeKind::kArray || type.kind == TypeKind::kMap ||
         type.kind == TypeKind::kStruct;
}

bool HasKind(std::span<const Field> fields, TypeKind kind) {
  return std::ranges::any_of(fields, [&](const Field& field) {
    return field.type.kind == kind || HasKind(field.type.children, kind);
  });
}

}  // namespace skep
