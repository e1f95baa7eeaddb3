#include "skep/input/field_union.h"

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>

#include "skep/base/text.h"
#include "skep/rows/column/type_guess.h"

namespace skep {
namespace {

using enum TypeKind;

constexpr int kMostDigits = 38;

bool IsInteger(const Type& type) { return type.kind >= kTinyInt && type.kind <= kBigInt; }
bool IsFloating(const Type& type) { return type.kind == kFloat || type.kind == kDouble; }

// The digits before the point, for integers and decimals.
std::optional<int> WholeDigits(const Type& type) {
  switch (type.kind) {
    case kTinyInt:
      return 3;
    case kSmallInt:
      return 5;
    case kInt:
      return 10;
    case kBigInt:
      return 19;
    case kDecimal:
      return type.precision - type.scale;
    default:
      return std::nullopt;
  }
}

Type Unite(Type a, const Type& b) {
  if (a == b || b == UnseenType()) return a;
  if (a == UnseenType()) return b;
  if (a.kind == b.kind && IsNested(a)) {
    UniteFields(b.children, a.children);
    return a;
  }
  if (IsInteger(a) && IsInteger(b)) return {.kind = std::max(a.kind, b.kind)};
  if ((IsInteger(a) || IsFloating(a)) && (IsInteger(b) || IsFloating(b))) return {.kind = kDouble};
  if (IsTime(a.kind) && IsTime(b.kind)) return {.kind = kTimestamp};
  if (a.kind == kBinary || b.kind == kBinary) return {.kind = kBinary};
  if (WholeDigits(a) && WholeDigits(b)) {
    const int scale = std::max(a.scale, b.scale);
    const int precision = std::max(*WholeDigits(a), *WholeDigits(b)) + scale;
    if (precision <= kMostDigits) return {.kind = kDecimal, .precision = precision, .scale = scale};
  }
  return {.kind = kString};
}

}  // namespace

void UniteFields(const std::vector<Field>& from, std::vector<Field>& into) {
  if (from == into) return;
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < into.size(); ++i) places.emplace(ToLower(into[i].name), i);
  for (const Field& field : from) {
    if (const auto place = places.find(ToLower(field.name)); place == places.end()) {
      into.push_back(field);
    } else {
      into[place->second].type = Unite(into[place->second].type, field.type);
    }
  }
}

}  // namespace skep
