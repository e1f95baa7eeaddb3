#pragma once

#include <memory>
#include <string>

#include "skep/rows/byte_source.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/store.h"

namespace skep {

// Whether each of the table's files begins with a header that all of its readers skip. `is_stated`
// is the user's word for that. Fails with kRefused if merging would change the rows for some
// reader.
Result<bool> HasHeaders(const TableDefinition& table, bool is_stated);
// Fails with kUsage if the user's word would count for nothing.
Result<void> CheckStatedHeaders(const TableDefinition& table);

// A file's first line, with a line end and without a byte order mark; empty if it has no text.
// Fails with kRefused for one of more than 1 MiB.
Result<std::string> ReadHeader(std::unique_ptr<InputFile> file, const std::string& name);

// As ReadText, but unless `header` is null, without that first line. Fails with kConflict if the
// file has another.
Result<std::unique_ptr<ByteSource>> ReadRows(std::unique_ptr<InputFile> file,
                                             const std::string& name, const std::string* header);

}  // namespace skep
