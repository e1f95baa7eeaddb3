#pragma once

#include "skep/thrift/value.h"

// The ids in parquet.thrift of the fields that skep reads or changes, struct by struct.
namespace skep {

namespace file_field {
enum : thrift::FieldId {
  kVersion = 1,
  kSchema = 2,
  kRows = 3,
  kRowGroups = 4,
  kKeyValues = 5,
  kCreatedBy = 6,
  kEncryption = 8,
};
}

namespace schema_field {
enum : thrift::FieldId {
  kType = 1,
  kRepetition = 3,
  kName = 4,
  kChildren = 5,
  kConvertedType = 6,
  kLogicalType = 10,
};
}

namespace sorting_field {
enum : thrift::FieldId { kColumn = 1, kDescending = 2, kNullsFirst = 3 };
}

namespace key_value_field {
enum : thrift::FieldId { kKey = 1, kValue = 2 };
}

namespace group_field {
enum : thrift::FieldId {
  kChunks = 1,
  kUncompressedBytes = 2,
  kRows = 3,
  kOrder = 4,
  kOffset = 5,
  kBytes = 6,
  kOrdinal = 7,
};
}

namespace chunk_field {
enum : thrift::FieldId {
  kFilePath = 1,
  kFileOffset = 2,
  kColumn = 3,
  kOffsetIndexOffset = 4,
  kOffsetIndexBytes = 5,
  kColumnIndexOffset = 6,
  kColumnIndexBytes = 7,
  kEncryption = 8,
};
}

namespace column_field {
enum : thrift::FieldId {
  kType = 1,
  kEncodings = 2,
  kPath = 3,
  kCodec = 4,
  kLevels = 5,
  kUncompressedBytes = 6,
  kBytes = 7,
  kKeyValues = 8,
  kDataOffset = 9,
  kIndexPageOffset = 10,
  kDictionaryOffset = 11,
  kStatistics = 12,
  kBloomOffset = 14,
  kBloomBytes = 15,
};
}

namespace page_field {
enum : thrift::FieldId { kType = 1, kUncompressedBytes = 2, kBytes = 3, kData = 5 };
}

namespace data_page_field {
enum : thrift::FieldId {
  kLevels = 1,
  kEncoding = 2,
  kDefinitionEncoding = 3,
  kRepetitionEncoding = 4,
};
}

namespace statistics_field {
enum : thrift::FieldId { kNulls = 3, kMaximum = 5, kMinimum = 6 };
}

namespace offset_index_field {
enum : thrift::FieldId { kPages = 1 };
}

namespace page_location_field {
enum : thrift::FieldId { kOffset = 1, kBytes = 2 };
}

namespace bloom_field {
enum : thrift::FieldId { kBitsetBytes = 1 };
}

}  // namespace skep
