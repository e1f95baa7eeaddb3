#pragma once

#include <algorithm>
#include <array>

#include "skep/schema/table_definition.h"

// The names by which Hive and Spark describe a table, in a metastore and in CREATE TABLE alike.
namespace skep {

struct FormatClasses {
  FileFormat format;
  const char* serde;
  const char* input;
  const char* output;
};

inline constexpr auto kFormatClasses = std::to_array<FormatClasses>({
    {FileFormat::kParquet, "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"},
    {FileFormat::kOrc, "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
     "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
     "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"},
    {FileFormat::kText, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
     "org.apache.hadoop.mapred.TextInputFormat",
     "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"},
    {FileFormat::kAvro, "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat"},
    {FileFormat::kSequence, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
     "org.apache.hadoop.mapred.SequenceFileInputFormat",
     "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"},
});

constexpr const FormatClasses& ClassesOf(FileFormat format) {
  return *std::ranges::find(kFormatClasses, format, &FormatClasses::format);
}

// The table property that names the codec of a columnar format.
constexpr const char* CodecProperty(FileFormat format) {
  return format == FileFormat::kOrc ? "orc.compress" : "parquet.compression";
}

// With these two properties, Hive 4 stands in for a managed table that is not ACID.
inline constexpr const char* kTranslatedKey = "TRANSLATED_TO_EXTERNAL";
inline constexpr const char* kPurgeKey = "external.table.purge";

// For a table that is created again. These say how a catalog stored the old one, and Spark would
// take the new one for its own, with a schema that is not there.
inline void EraseCatalogProperties(Properties& properties) {
  std::erase_if(properties, [](const auto& property) {
    return property.first.starts_with("spark.sql.") || property.first == "EXTERNAL";
  });
}

}  // namespace skep
