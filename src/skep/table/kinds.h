#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/table/listing.h"
#include "skep/table/sample.h"
#include "skep/table/scope.h"
#include "skep/table/table.h"

// The kinds of table whose readers would miss or misread plain files. Each is kRefused.
namespace skep {

// What a command does with a bucketed table that a catalog describes.
enum class Buckets : std::uint8_t {
  kRefused,
  kKept,  // Each file that it makes holds the rows of files of one bucket, and is named so.
};

// Fails if the table's definition or a sample of its directories shows it to be ACID, Delta, Hudi,
// Iceberg, bucketed, a Spark stream's, or summarized in a _metadata file. Hive's bucketing does not
// show in files, so a table without a name whose files are named like 000000_0 is refused too,
// unless `not_bucketed`.
Result<void> CheckPlainTable(Store& store, const Table& table, bool not_bucketed,
                             Buckets buckets = Buckets::kRefused);

// The same for the definition alone.
Result<void> CheckPlainDefinition(const Table& table, Buckets buckets = Buckets::kRefused);

// The same for all that a partition lists, once the definition has passed.
Result<void> CheckPlainPartition(const Table& table, const Partition& partition, bool not_bucketed);

// For a commit's plan: fails if a directory that gains a file, or one above it, has a _metadata
// file.
Result<void> CheckNoSummaryOver(Store& store, const Table& table, const Entry& next);

inline constexpr std::string_view kOtherKind = "other";
// For a table that has been refused. It has no reason yet.
SkippedTable DescribeRefused(const Context& context, const std::string& reference);

// For reading, which buckets do not hinder: these fail only if the files at `location` are not
// simply its rows. The first also looks for such a table around `location`.
Result<void> CheckFilesAreRows(Store& store, const std::string& location,
                               std::span<const SampledDirectory> sample);
Result<void> CheckFilesAreRows(const std::string& location, const std::string& directory,
                               const FileInfo& entry);

}  // namespace skep
