#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/format/conventions.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/store.h"

// What the two ends of another engine's file tell about it, beyond what its rows do.
namespace skep {

// Text is what is of no other format, by content or by extension. Fails with kRefused for those of
// Hive's that skep does not know.
Result<FileFormat> DetectFormat(InputFile& file, const std::string& path);

struct FileTraits {
  std::string codec;      // As --codec names it; empty if skep does not write it, or cannot tell.
  std::string extension;  // What a name for this file should end with.
  // As its footer says; text has none.
  std::optional<std::int64_t> rows;
  // Why some reader of Hive tables fails on the file, as a clause; empty if none is known to.
  std::string obstacle;
  bool integer_decimals = false;  // Spark's default in Parquet, which older Hive cannot read.
  bool has_int96 = false;
  // Its writer may have stored fractions of a second before 1970 in a way that Java rejects.
  bool doubtful_fractions = false;
  FileConventions conventions;
  // Why its readers would suffer from a file that skep puts beside it, likewise as a clause.
  std::string lone_reason;
};

// Damage is kCorrupt.
Result<FileTraits> ReadTraits(InputFile& file, const std::string& path, FileFormat format);

}  // namespace skep
