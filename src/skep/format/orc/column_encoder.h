#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "skep/format/orc/codec.h"
#include "skep/format/orc/message.h"
#include "skep/format/orc/plain_file.h"
#include "skep/schema/type.h"

namespace skep {

// What one node of the type tree has in a stripe. Its streams do not yet name their column.
struct OrcColumn {
  std::string index;
  std::string data;
  std::vector<ProtoMessage> data_streams;
  ProtoMessage encoding;
  ProtoMessage statistics;
};

// Encodes and compresses the batches' column `number`. Returns the nodes in ORC's order: that of
// the row itself, the column's, then those within it. Throws if the library does.
std::vector<OrcColumn> EncodeOrcColumn(const Field& column, std::size_t number,
                                       const RowSteps& rows, const OrcClock& clock, OrcCodec codec);

}  // namespace skep
