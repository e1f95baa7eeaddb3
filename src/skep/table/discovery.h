#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/store.h"

// What a table's own files say about it. These look at a few files, however many there are.
namespace skep {

// How much of a definition is needed. Commands that treat files whole can do without the columns,
// on which the files then need not agree.
enum class Detail : std::uint8_t { kColumns, kLayout };

// The format, columns and partition keys of the files at `location`; nothing if it is missing or
// has no data file. Text has no columns, and keys are strings. Fails with kRefused for a directory
// that is not one plain table.
Result<std::optional<TableDefinition>> DiscoverDefinition(Store& store, const std::string& location,
                                                          Detail detail = Detail::kColumns);

// The codec of the table's newer files, as --codec names it; empty if it has no file in a codec
// that skep writes.
Result<std::string> DiscoverCodec(Store& store, const std::string& location,
                                  const TableDefinition& definition);

// Gives the partition keys the letter case that existing directories have.
Result<void> SpellKeysAsOnDisk(Store& store, const std::string& location,
                               TableDefinition& definition);

}  // namespace skep
