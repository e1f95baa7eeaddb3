#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/shared_work.h"
#include "skep/format/compression/blocks.h"
#include "skep/format/text/dialect.h"
#include "skep/format/text/format.h"
#include "skep/format/text/value_writer.h"
#include "skep/rows/utf8.h"

namespace skep {
namespace {

constexpr std::string_view kFailure = "cannot write text";

// Rows that are compressed together. Once they are, `rows` is empty.
struct Stretch {
  std::vector<RowSlice> rows;
  CompressedBlock text;
};

struct TextBlock final : EncodedBlock {
  std::vector<Stretch> stretches;
  std::int64_t rows = 0;
  std::int64_t expected_bytes = 0;

  std::int64_t bytes() const override { return expected_bytes; }
};

class TextEncoder final : public FormatEncoder {
 public:
  TextEncoder(std::vector<Field> columns, TextDialect dialect, Compression compression,
              TimeZone zone, const std::string& inner_extension)
      : columns_(std::move(columns)),
        dialect_(std::move(dialect)),
        compression_(compression),
        zone_(std::move(zone)),
        extension_((inner_extension.empty() ? ".txt" : inner_extension) +
                   std::string(ExtensionOf(compression))) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      writers_.push_back(ValueWriter::ForColumn(columns_, i, dialect_, zone_));
    }
  }

  std::string extension() const override { return extension_; }

  Result<void> CheckRows(const arrow::RecordBatch& rows, const RowChunk& chunk) const override {
    Result<void> outcome;
    std::int64_t good_rows = rows.num_rows();
    std::string text;
    for (std::size_t column = 0; column < writers_.size(); ++column) {
      const arrow::ArrayData& array = *rows.column_data()[column];
      if (writers_[column].ArePlain(array, 0, good_rows)) continue;
      for (std::int64_t row = 0; row < good_rows; ++row) {
        text.clear();
        Result<void> written = writers_[column].Write(array, row, text);
        if (written && column == 0 && text.starts_with(kByteOrderMark)) written = RefuseMark();
        if (written) continue;
        outcome = std::move(written);
        good_rows = row;
      }
    }
    if (!outcome) outcome.error().at = chunk.Locate(good_rows);
    return outcome;
  }

  // The writer's budget counts rows as they are in memory, but their text can be many times that:
  // a boolean is a bit there. So what exceeds twice their size is left for Append to encode.
  Result<std::unique_ptr<EncodedBlock>> Encode(std::span<const RowSlice> rows,
                                               ThreadPool& pool) const override {
    auto block = std::make_unique<TextBlock>();
    block->rows = TotalRows(rows);
    const std::int64_t most_rows =
        std::max<std::int64_t>(kGoodBlockBytes / 2 / std::ssize(columns_), 1);
    for (SliceCursor cursor(rows); !cursor.done();) {
      block->stretches.push_back({.rows = cursor.Next(kGoodBlockBytes, most_rows)});
    }

    const std::int64_t most_bytes = 2 * TotalBytes(rows);
    std::atomic<std::int64_t> encoded_bytes = 0;
    std::atomic<std::int64_t> encoded_rows = 0;
    SKEP_TRY(ShareWork(pool, block->stretches.size(), [&](std::size_t i) -> Result<void> {
      if (encoded_bytes > most_bytes) return {};
      Stretch& stretch = block->stretches[i];
      SKEP_ASSIGN(stretch.text, Compress(stretch.rows));
      encoded_bytes += std::ssize(stretch.text.bytes);
      encoded_rows += TotalRows(std::exchange(stretch.rows, {}));
      return {};
    }));
    block->expected_bytes =
        encoded_bytes + ((block->rows - encoded_rows) * encoded_bytes / encoded_rows);
    return block;
  }

  Result<std::unique_ptr<FileEncoder>> StartFile(ByteSink& file) const override {
    return std::make_unique<File>(*this, file);
  }

 private:
  class File final : public FileEncoder {
   public:
    File(const TextEncoder& format, ByteSink& file)
        : format_(format), joiner_(format.compression_, file) {}

    Result<void> Append(const EncodedBlock& encoded) override {
      const auto& block = static_cast<const TextBlock&>(encoded);
      for (const Stretch& stretch : block.stretches) {
        if (stretch.rows.empty()) {
          SKEP_TRY(joiner_.Append(stretch.text));
        } else {
          SKEP_ASSIGN(const CompressedBlock text, format_.Compress(stretch.rows));
          SKEP_TRY(joiner_.Append(text));
        }
      }
      rows_ += block.rows;
      return {};
    }

    std::int64_t bytes() const override { return joiner_.bytes(); }

    Result<std::int64_t> Finish() override {
      SKEP_TRY(joiner_.Finish());
      return rows_;
    }

   private:
    const TextEncoder& format_;
    BlockJoiner joiner_;
    std::int64_t rows_ = 0;
  };

  Result<CompressedBlock> Compress(std::span<const RowSlice> rows) const {
    return Catching(kFailure, [&]() -> Result<CompressedBlock> {
      ByteBuffer text;
      text.Reserve(TotalBytes(rows) * 3 / 2);
      for (const RowSlice& slice : rows) SKEP_TRY(WriteLines(slice, text));
      return CompressBlock(compression_, text.view());
    });
  }

  Result<void> WriteLines(const RowSlice& slice, ByteBuffer& text) const {
    const arrow::ArrayDataVector& arrays = slice.batch->column_data();
    std::vector<std::uint8_t> is_plain(writers_.size());
    for (std::size_t column = 0; column < writers_.size(); ++column)
      is_plain[column] =
          writers_[column].ArePlain(*arrays[column], slice.offset, slice.rows) ? 1 : 0;
    std::string value;
    for (std::int64_t row = slice.offset; row < slice.offset + slice.rows; ++row) {
      for (std::size_t column = 0; column < writers_.size(); ++column) {
        if (is_plain[column] != 0) {
          writers_[column].WritePlain(*arrays[column], row, text);
        } else {
          value.clear();
          SKEP_TRY(writers_[column].Write(*arrays[column], row, value));
          text.Append(value);
        }
        text.Push(dialect_.separators[0]);
      }
      text.data()[text.size() - 1] = '\n';
    }
    return {};
  }

  // Any row may come to be the first of a file.
  Failure RefuseMark() const {
    return Fail(ErrorCode::kBadInput,
                fmt::format("cannot write a value that starts with a byte order mark to column {} "
                            "of a text table: Hadoop drops one at the start of a file",
                            columns_[0].name),
                "remove the U+FEFF from the value");
  }

  const std::vector<Field> columns_;
  const TextDialect dialect_;
  const Compression compression_;
  const TimeZone zone_;
  std::string extension_;
  std::vector<ValueWriter> writers_;
};

Result<void> CheckWritable(const TableDefinition& table, const TextDialect& dialect) {
  if (table.columns.empty()) {
    return Fail(ErrorCode::kRefused, "text files do not say what columns the table has",
                "describe the table with CREATE EXTERNAL TABLE, and write to it by name");
  }
  if (dialect.header_lines > 0 || dialect.footer_lines > 0) {
    const std::string_view end = dialect.header_lines > 0 ? "header" : "footer";
    return Fail(ErrorCode::kRefused,
                fmt::format("the table has skip.{0}.line.count, so Hive would take rows of each "
                            "new file for its {0}",
                            end),
                "write to a table without that property");
  }
  const char separator = dialect.separators[0];
  if (table.columns.size() > 1 && (separator == '\n' || separator == '\r')) {
    return Fail(ErrorCode::kRefused, "the table's field delimiter also ends its lines",
                "create the table with another delimiter");
  }
  if (dialect.escape &&
      (dialect.escape == separator || dialect.escape == '\n' || dialect.escape == '\r')) {
    return Fail(ErrorCode::kRefused, "the table's escape character also ends its fields or lines",
                "create the table with another ESCAPED BY");
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<FormatEncoder>> MakeTextEncoder(const TableDefinition& table,
                                                       const EncoderOptions& options) {
  SKEP_ASSIGN(TextDialect dialect, TextDialect::Of(table));
  SKEP_TRY(CheckWritable(table, dialect));
  SKEP_ASSIGN(const Compression compression,
              ParseCompression(options.codec.empty() ? "none" : options.codec));
  SKEP_ASSIGN(TimeZone zone, TimeZone::Find(options.timezone));
  return std::make_unique<TextEncoder>(table.columns, std::move(dialect), compression,
                                       std::move(zone), options.conventions.text_extension);
}

}  // namespace skep
