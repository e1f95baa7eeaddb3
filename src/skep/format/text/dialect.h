#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/schema/table_definition.h"

namespace skep {

// What a table's properties say about its text, read as LazySimpleSerDe reads them.
struct TextDialect {
  // Fails with kRefused for a property that skep cannot honour, and for a column that the
  // separators cannot express.
  static Result<TextDialect> Of(const TableDefinition& table);

  // By level. The row takes the first, each array or struct in it one more, and each map two.
  std::string separators;
  std::string null = "\\N";
  std::optional<char> escape;
  bool escapes_line_ends = false;
  bool last_field_takes_rest = false;  // In the row, and in each struct.
  bool has_time_formats = false;       // Whether Hive knows further spellings of a timestamp.
  std::int64_t header_lines = 0;
  std::int64_t footer_lines = 0;
};

// The level of the children of a nested `type` whose own separator has `level`.
inline std::size_t LevelBelow(const Type& type, std::size_t level) {
  return level + (type.kind == TypeKind::kMap ? 2 : 1);
}

}  // namespace skep
