#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/adapters/orc/adapter.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

// Files as another engine writes them. Arrow does the writing, and none of skep's code.
namespace skep {

struct ForeignColumn {
  std::string name;
  std::shared_ptr<arrow::DataType> type;
  std::string json = "[null]";
};

inline std::shared_ptr<arrow::Table> ForeignRows(const std::vector<ForeignColumn>& columns) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const ForeignColumn& column : columns) {
    fields.push_back(arrow::field(column.name, column.type));
    arrays.push_back(arrow::json::ArrayFromJSONString(column.type, column.json).ValueOrDie());
  }
  return arrow::Table::Make(arrow::schema(fields), arrays);
}

struct ForeignOptions {
  arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;
  bool int96_times = false;
  bool integer_decimals = false;
  std::string created_by = "parquet-cpp-arrow version 25.0.0";
};

inline std::string ForeignParquet(const std::vector<ForeignColumn>& columns,
                                  const ForeignOptions& options = {}) {
  parquet::WriterProperties::Builder file;
  file.compression(options.codec)->created_by(options.created_by);
  if (options.integer_decimals) file.enable_store_decimal_as_integer();
  parquet::ArrowWriterProperties::Builder types;
  if (options.int96_times) types.enable_deprecated_int96_timestamps();
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  PARQUET_THROW_NOT_OK(parquet::arrow::WriteTable(
      *ForeignRows(columns), arrow::default_memory_pool(), sink,
      parquet::DEFAULT_MAX_ROW_GROUP_LENGTH, file.build(), types.build()));
  return sink->Finish().ValueOrDie()->ToString();
}

inline std::string ForeignOrc(const std::vector<ForeignColumn>& columns,
                              arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED) {
  arrow::adapters::orc::WriteOptions options;
  options.compression = codec;
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  const auto writer = arrow::adapters::orc::ORCFileWriter::Open(sink.get(), options).ValueOrDie();
  PARQUET_THROW_NOT_OK(writer->Write(*ForeignRows(columns)));
  PARQUET_THROW_NOT_OK(writer->Close());
  return sink->Finish().ValueOrDie()->ToString();
}

// Makes missing parents, and replaces a file that is there.
inline void PutFile(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace skep
