#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "skep/schema/table_definition.h"

// How the lines of a text table, or the records of a SequenceFile, become rows.
namespace skep {

// The SerDe property in which a definition names any way but LazySimpleSerDe: a SerDe's class, or
// what follows USING in a table of Spark's. Avro has it if Hive's SerDe reads it. No catalog stores
// it.
inline constexpr const char* kSerdeKey = "skep.serde";

enum class LineSyntax : std::uint8_t {
  kDelimited,
  kHiveJson,
  kOpenCsv,
  kSparkJson,
  kSparkCsv,
  kSparkText,
  kUnread,  // Each line or record is a row, which skep cannot take apart.
};

// Nothing for a SerDe of which skep does not know that it takes each record by itself.
std::optional<LineSyntax> SyntaxNamed(std::string_view serde);
LineSyntax SyntaxOf(const TableDefinition& table);

// Whether it is of one of the three formats that skep writes rows in.
bool HasWrittenFormat(const TableDefinition& table);

// A setting of the table's reader. As in Hive, a table's property hides the SerDe's of that name.
std::optional<std::string_view> FindSerdeSetting(const TableDefinition& table,
                                                 std::string_view key);
// One of the OPTIONS of a table of Spark's, in any letter case.
std::optional<std::string_view> FindSparkOption(const TableDefinition& table, std::string_view key);

}  // namespace skep
