#pragma once

#include <optional>
#include <vector>

#include "skep/rows/column/names.h"
#include "skep/schema/type.h"

namespace skep {

// Finds the fields of each struct and map in a type. For a wide table, making one takes longer than
// decoding a chunk, so chunks share it.
struct TypeNames {
  explicit TypeNames(const Type& type) {
    if (type.kind == TypeKind::kStruct || type.kind == TypeKind::kMap)
      matcher.emplace(type.children);
    for (const Field& child : type.children) children.emplace_back(child.type);
  }

  std::optional<NameMatcher> matcher;
  std::vector<TypeNames> children;
};

}  // namespace skep
