#include "skep/format/data_file.h"

#include <utility>

#include "skep/format/avro/table_file.h"
#include "skep/format/conventions.h"
#include "skep/format/orc/reader.h"
#include "skep/format/parquet/reader.h"
#include "skep/format/text/format.h"
#include "skep/rows/by_position.h"

namespace skep {

Result<std::unique_ptr<BatchReader>> OpenDataFile(std::unique_ptr<InputFile> file,
                                                  const std::string& path,
                                                  const TableDefinition& table,
                                                  const TimeZone& zone, ZonelessTimes zoneless) {
  if (IsReadByPosition(table)) {
    SKEP_ASSIGN(auto reader,
                OpenDataFile(std::move(file), path, {.format = table.format}, zone, zoneless));
    return NameByPosition(std::move(reader), table.columns);
  }
  switch (table.format) {
    case FileFormat::kParquet:
      return ParquetReader::Open(std::move(file), path, zone, zoneless);
    case FileFormat::kOrc:
      return OpenOrcReader(std::move(file), path, table.columns, zone);
    case FileFormat::kText:
      return OpenTextReader(std::move(file), path, table, zone);
    case FileFormat::kAvro:
      return avro::OpenTableFile(std::move(file), path, table, zone);
    case FileFormat::kSequence:
      return Fail(ErrorCode::kRefused, path + " is a SequenceFile, whose rows skep cannot read",
                  "use the engine that made this table; `skep compact` can merge its files");
  }
  std::unreachable();
}

}  // namespace skep
