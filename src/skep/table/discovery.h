#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/store.h"

// What a table's own files say about it. These look at a few files, however many there are.
namespace skep {

// How much of a table skep must understand.
enum class Detail : std::uint8_t {
  kColumns,  // Enough to write rows to it, or to change its definition.
  kRows,     // Enough to read its rows.
  kLayout,   // Enough to treat its files whole. They need not agree on their columns.
};

// The format, columns and partition keys of the files at `location`; nothing if it is missing or
// has no data file. Text has no columns, and keys are strings. Fails with kRefused for a directory
// that is not one plain table.
Result<std::optional<TableDefinition>> DiscoverDefinition(Store& store, const std::string& location,
                                                          Detail detail = Detail::kColumns);

// The paths of the data files that stand for all at `location`, newest first.
Result<std::vector<std::string>> SampleFiles(Store& store, const std::string& location);

// Gives the partition keys the letter case that existing directories have.
Result<void> SpellKeysAsOnDisk(Store& store, const std::string& location,
                               TableDefinition& definition);

}  // namespace skep
