#pragma once

#include <string>
#include <string_view>

// Readers choose calendars, zones and workarounds by the name of a file's writer. These give one
// class to the versions that none of them is known to tell apart. Any other is a class of its own,
// and so is every version that is newer than the list.
namespace skep {

inline constexpr std::string_view kSparkVersionKey = "org.apache.spark.version";

// By Parquet's created_by. Hive shifts INT96 times only in files that are named as Java's.
std::string ClassOfParquetWriter(std::string_view created_by, bool has_int96);
// By the two fields of an ORC footer.
std::string ClassOfOrcSoftware(bool is_cpp, std::string_view version);
// Spark takes the calendar from the version that wrote a file.
std::string ClassOfSparkVersion(std::string_view version);

}  // namespace skep
