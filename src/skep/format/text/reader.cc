#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/units.h"
#include "skep/format/compression/stream.h"
#include "skep/format/text/format.h"
#include "skep/format/text/line_format.h"
#include "skep/format/text/line_reader.h"
#include "skep/rows/rows.h"

namespace skep {
namespace {

constexpr std::int64_t kBatchBytes = 2 * kMiB;
constexpr std::int64_t kBytesPerValue = 8;  // Even for one that its line leaves out.

class TextReader final : public BatchReader {
 public:
  TextReader(std::unique_ptr<ByteSource> source, std::string path,
             std::shared_ptr<const LineFormat> format)
      : path_(std::move(path)),
        lines_(std::move(source), path_),
        format_(std::move(format)),
        framing_(format_->framing()),
        schema_(ArrowSchema(format_->row().children)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  void RefuseLossyValues() override { refuses_loss_ = true; }
  void AllowTruncatedTimes() override { wants_nanoseconds_ = false; }

  Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    const auto parser = format_->NewParser(wants_nanoseconds_);
    for (std::int64_t bytes = 0; bytes < kBatchBytes;) {
      SKEP_ASSIGN(const auto line, NextBeforeFooter());
      if (!line) break;
      ++line_number_;
      if (framing_.Skips(*line) || ++counted_lines_ <= framing_.header_lines) continue;
      Result<void> parsed = parser->Parse(*line);
      if (parsed && refuses_loss_ && !parser->loss().empty()) {
        parsed = Fail(ErrorCode::kBadInput, parser->loss(),
                      "check that the file has the table's columns and delimiters");
      }
      if (!parsed) {
        parsed.error().at = fmt::format("{}, line {}", path_, line_number_);
        return Failure(parsed.error());
      }
      bytes += std::ssize(*line) + (kBytesPerValue * schema_->num_fields());
    }
    if (parser->rows().length() == 0) return nullptr;
    const auto rows = parser->rows().Finish();
    return arrow::RecordBatch::Make(schema_, rows->length, rows->child_data);
  }

 private:
  // Valid until the next call.
  Result<std::optional<std::string_view>> NextBeforeFooter() {
    if (framing_.footer_lines == 0) return lines_.Next();
    if (std::ssize(ahead_) > framing_.footer_lines) ahead_.pop_front();
    while (std::ssize(ahead_) <= framing_.footer_lines) {
      SKEP_ASSIGN(const auto line, lines_.Next());
      if (!line) return std::nullopt;
      ahead_.emplace_back(*line);
    }
    return ahead_.front();
  }

  const std::string path_;
  TextLineReader lines_;
  const std::shared_ptr<const LineFormat> format_;
  const LineFraming& framing_;
  const std::shared_ptr<arrow::Schema> schema_;
  std::deque<std::string> ahead_;  // The current line, and those that may be the footer.
  std::int64_t line_number_ = 0;
  std::int64_t counted_lines_ = 0;  // Headers and rows.
  bool refuses_loss_ = false;
  bool wants_nanoseconds_ = true;
};

}  // namespace

Result<std::unique_ptr<BatchReader>> OpenTextReader(std::unique_ptr<InputFile> file,
                                                    const std::string& path,
                                                    const TableDefinition& table,
                                                    const TimeZone& zone) {
  if (path.ends_with(".lzo") || path.ends_with(".lzo_deflate")) {
    return Fail(ErrorCode::kRefused, path + " is compressed with LZO, which skep cannot read");
  }
  SKEP_ASSIGN(auto format, LineFormat::Of(table, zone));
  // Jobs leave files of no bytes for tasks without rows, under any name.
  const Compression compression = file->size() == 0 ? Compression::kNone : CompressionOfName(path);
  return std::make_unique<TextReader>(Decompress(ReadInOrder(std::move(file)), compression, path),
                                      path, std::move(format));
}

}  // namespace skep
