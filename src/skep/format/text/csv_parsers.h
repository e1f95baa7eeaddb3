#pragma once

#include <memory>
#include <string>

#include "skep/format/text/line_parser.h"

// A table's CSV is read as its own engine reads it, quirks and all. format/csv is for input, where
// the file's writer is what counts.
namespace skep {

struct CsvTableDialect {
  std::string separator = ",";
  char quote = '"';
  char escape = '\\';
  std::string null;  // Only for Spark, like the next.
  bool needs_all_fields = false;
};

// OpenCSVSerde, all of whose columns are strings. Its separator is one byte.
std::unique_ptr<LineParser> MakeOpenCsvParser(const CsvTableDialect& dialect, const Type& row,
                                              const TimeParser& times);
// USING csv.
std::unique_ptr<LineParser> MakeSparkCsvParser(const CsvTableDialect& dialect, const Type& row,
                                               const TimeParser& times);

}  // namespace skep
