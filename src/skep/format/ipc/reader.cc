#include "skep/format/ipc/reader.h"

#include <optional>
#include <utility>

#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include "skep/format/arrow_input.h"

namespace skep {
namespace {

using Batch = std::shared_ptr<arrow::RecordBatch>;

// Keeps the source's error, which Arrow would reduce to text.
class ArrowStream final : public arrow::io::InputStream {
 public:
  explicit ArrowStream(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  const std::optional<Error>& error() const { return error_; }
  // Whether a read has asked for more than there was.
  bool ran_out() const { return ran_out_; }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> Tell() const override { return position_; }

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* out) override {
    std::span<char> rest(static_cast<char*>(out), bytes);
    while (!rest.empty() && !ran_out_) {
      const Result<std::size_t> count = source_->Read(rest);
      if (!count) {
        error_ = count.error();
        return arrow::Status::IOError(error_->message);
      }
      ran_out_ = *count == 0;
      rest = rest.subspan(*count);
    }
    position_ += bytes - std::ssize(rest);
    return bytes - std::ssize(rest);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(bytes));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, Read(bytes, buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, count);
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::int64_t position_ = 0;
  bool ran_out_ = false;
  std::optional<Error> error_;
};

arrow::ipc::IpcReadOptions OnThisThread() {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  return options;
}

// Arrow trusts the offsets in a batch unless it is asked to check them.
arrow::Result<Batch> Validated(arrow::Result<Batch> batch) {
  if (batch.ok() && *batch) ARROW_RETURN_NOT_OK((*batch)->ValidateFull());
  return batch;
}

template <typename T>
Result<T> Explain(arrow::Result<T> result, const std::optional<Error>& cause,
                  const std::string& name) {
  if (result.ok()) return std::move(result).ValueUnsafe();
  if (cause) return Failure(*cause);
  return Failure({.code = ErrorCode::kCorrupt,
                  .message = "cannot read the input as Arrow: " + result.status().message(),
                  .at = name});
}

class FileReader final : public BatchReader {
 public:
  FileReader(std::unique_ptr<InputFile> file, std::string name)
      : input_(std::make_shared<ArrowInput>(std::move(file))), name_(std::move(name)) {}

  Result<void> Start() {
    SKEP_ASSIGN(file_, Explain(arrow::ipc::RecordBatchFileReader::Open(input_, OnThisThread()),
                               input_->error(), name_));
    return {};
  }

  std::shared_ptr<arrow::Schema> schema() const override { return file_->schema(); }

  Result<Batch> Next() override {
    if (next_ == file_->num_record_batches()) return nullptr;
    return Explain(Validated(file_->ReadRecordBatch(next_++)), input_->error(), name_);
  }

 private:
  std::shared_ptr<ArrowInput> input_;
  std::string name_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file_;
  int next_ = 0;
};

class StreamReader final : public BatchReader {
 public:
  StreamReader(std::unique_ptr<ByteSource> source, std::string name)
      : input_(std::move(source)), name_(std::move(name)) {}

  Result<void> Start() {
    SKEP_ASSIGN(stream_, Explain(arrow::ipc::RecordBatchStreamReader::Open(&input_, OnThisThread()),
                                 input_.error(), name_));
    return {};
  }

  std::shared_ptr<arrow::Schema> schema() const override { return stream_->schema(); }
  Result<Batch> Next() override { return Explain(Read(), input_.error(), name_); }

 private:
  arrow::Result<Batch> Read() {
    if (ended_) return nullptr;
    ARROW_ASSIGN_OR_RAISE(Batch batch, Validated(stream_->Next()));
    if (batch) return batch;
    if (input_.ran_out()) {
      return arrow::Status::Invalid("the stream has no end marker: it was cut off, or not closed");
    }
    char byte = 0;
    ARROW_ASSIGN_OR_RAISE(const std::int64_t more, input_.Read(1, &byte));
    if (more > 0) return arrow::Status::Invalid("more follows the stream's end marker");
    ended_ = true;
    return nullptr;
  }

  ArrowStream input_;
  std::string name_;
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> stream_;
  bool ended_ = false;
};

}  // namespace

Result<std::unique_ptr<BatchReader>> OpenArrowFile(std::unique_ptr<InputFile> file,
                                                   const std::string& name) {
  auto reader = std::make_unique<FileReader>(std::move(file), name);
  SKEP_TRY(reader->Start());
  return reader;
}

Result<std::unique_ptr<BatchReader>> OpenArrowStream(std::unique_ptr<ByteSource> source,
                                                     const std::string& name) {
  auto reader = std::make_unique<StreamReader>(std::move(source), name);
  SKEP_TRY(reader->Start());
  return reader;
}

}  // namespace skep
