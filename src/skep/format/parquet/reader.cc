#include "skep/format/parquet/reader.h"

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/metadata.h>

namespace skep {
namespace {

constexpr std::int64_t kReadBytes = 256 << 10;  // For each column.
constexpr std::int64_t kBatchBytes = 8 << 20;
// Low, because a file's sizes do not tell how far its dictionaries expand.
constexpr std::int64_t kMostBatchRows = 2048;

// For one thread. Keeps the storage's error, which Arrow would reduce to text.
class ArrowInput final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowInput(std::unique_ptr<InputFile> file) : file_(std::move(file)) {}

  const std::optional<Error>& error() const { return error_; }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return file_->size(); }
  arrow::Result<std::int64_t> Tell() const override { return position_; }

  arrow::Status Seek(std::int64_t position) override {
    if (position < 0 || position > file_->size()) {
      return arrow::Status::IOError("an offset lies outside the file");
    }
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* out) override {
    bytes = Available(bytes);
    const auto read =
        file_->ReadAt(position_, {static_cast<char*>(out), static_cast<std::size_t>(bytes)});
    if (!read) {
      error_ = read.error();
      return arrow::Status::IOError(error_->message);
    }
    position_ += bytes;
    return bytes;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(Available(bytes)));
    ARROW_RETURN_NOT_OK(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }

 private:
  std::int64_t Available(std::int64_t bytes) const {
    return std::clamp<std::int64_t>(bytes, 0, file_->size() - position_);
  }

  std::unique_ptr<InputFile> file_;
  std::int64_t position_ = 0;
  std::optional<Error> error_;
};

std::int64_t BatchRows(const parquet::FileMetaData& metadata) {
  std::int64_t widest = 1;
  for (int i = 0; i < metadata.num_row_groups(); ++i) {
    const auto group = metadata.RowGroup(i);
    widest =
        std::max(widest, group->total_byte_size() / std::max<std::int64_t>(group->num_rows(), 1));
  }
  return std::clamp<std::int64_t>(kBatchBytes / widest, 1, kMostBatchRows);
}

class StreamingReader final : public ParquetReader {
 public:
  StreamingReader(std::unique_ptr<InputFile> file, std::string path)
      : input_(std::make_shared<ArrowInput>(std::move(file))), path_(std::move(path)) {}

  Result<void> Start() {
    return Guard([&]() -> arrow::Status {
      parquet::ReaderProperties pages;
      pages.enable_buffered_stream();
      pages.set_buffer_size(kReadBytes);
      pages.set_page_checksum_verification(true);
      parquet::arrow::FileReaderBuilder builder;
      ARROW_RETURN_NOT_OK(builder.Open(input_, pages));
      parquet::ArrowReaderProperties batches(/*use_threads=*/false);
      batches.set_pre_buffer(false);
      batches.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
      batches.set_batch_size(BatchRows(*builder.raw_reader()->metadata()));
      ARROW_ASSIGN_OR_RAISE(file_, builder.properties(batches)->Build());
      return file_->GetRecordBatchReader().Value(&batches_);
    });
  }

  std::shared_ptr<arrow::Schema> schema() const override { return batches_->schema(); }

  Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    std::shared_ptr<arrow::RecordBatch> batch;
    SKEP_TRY(Guard([&] { return batches_->ReadNext(&batch); }));
    return batch;
  }

 private:
  template <typename Call>
  Result<void> Guard(const Call& call) const {
    std::string reason;
    try {
      const arrow::Status status = call();
      if (status.ok()) return {};
      reason = status.message();
    } catch (const std::exception& exception) {
      reason = exception.what();
    }
    if (input_->error()) return Failure(*input_->error());
    return Failure(Error{.code = ErrorCode::kCorrupt,
                         .message = "cannot read the file as Parquet: " + reason,
                         .at = path_});
  }

  std::shared_ptr<ArrowInput> input_;
  std::string path_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace

Result<std::unique_ptr<ParquetReader>> ParquetReader::Open(std::unique_ptr<InputFile> file,
                                                           const std::string& path) {
  auto reader = std::make_unique<StreamingReader>(std::move(file), path);
  SKEP_TRY(reader->Start());
  return reader;
}

}  // namespace skep
