#include "skep/format/json/lines.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/format/envelope/unwrapper.h"
#include "skep/format/json/document.h"
#include "skep/rows/column/long_line.h"
#include "skep/rows/column/text_records.h"
#include "skep/rows/column/text_window.h"
#include "skep/rows/column/tokens.h"

namespace skep {
namespace {

std::string LinePlace(std::string_view name, std::int64_t line) {
  return fmt::format("{}, line {}", name, line);
}

Error BadFile(std::string message, std::string hint) {
  return {.code = ErrorCode::kBadInput, .message = std::move(message), .hint = std::move(hint)};
}

// What an unreadable line shows about the file, if it is a kind that people take for JSON lines.
std::optional<Error> RecogniseOtherFormat(std::string_view line) {
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF") ||
      line.starts_with(std::string_view("{\0", 2)) ||
      line.starts_with(std::string_view("\0{", 2))) {
    return BadFile("the input is UTF-16, not UTF-8", "pass --encoding UTF-16");
  }
  if (line.starts_with("\x1F\x8B")) {
    return BadFile("the input is compressed with gzip", "pipe it through: gzip -dc");
  }
  if (line.starts_with('[')) {
    return BadFile("the line is a JSON array, not an object",
                   "put each object on a line of its own");
  }
  if (line.starts_with('{') && line.contains("}\r{")) {
    return BadFile("the input's lines end in CR alone", R"(convert it with: tr '\r' '\n')");
  }
  if (line.starts_with('{') &&
      (line.ends_with('{') || line.ends_with('[') || line.ends_with(',')) &&
      !line.ends_with("},")) {
    return BadFile("the object does not end on its line: it is pretty-printed, or cut off",
                   "put each object on one line with: jq -c .");
  }
  return std::nullopt;
}

class LineChunk final : public RowChunk {
 public:
  // Each of `ends` is where a line of `text` ends, and padding follows the last.
  LineChunk(std::shared_ptr<const JsonSchema> schema, std::string name, std::int64_t first_line,
            ByteBuffer text, std::vector<std::uint32_t> ends)
      : schema_(std::move(schema)),
        name_(std::move(name)),
        first_line_(first_line),
        bytes_(static_cast<std::int64_t>(text.size())),
        text_(std::move(text)),
        ends_(std::move(ends)) {}

  std::int64_t bytes() const override { return bytes_; }

  Result<DecodedRows> Decode() override {
    const ByteBuffer text = std::move(text_);
    const std::vector<std::uint32_t> ends = std::move(ends_);
    const auto reader = RecordReader::Make(*schema_, std::ssize(ends));
    std::int64_t row = 0;
    std::size_t begin = 0;
    for (const std::size_t end : ends) {
      const std::string_view line = TrimRecord(text.view().substr(begin, end - begin));
      begin = end + 1;
      if (line.empty()) {
        rows_after_blanks_.push_back(row);
        continue;
      }
      const RecordReader::Outcome outcome = reader->Read(line);
      if (outcome != RecordReader::Outcome::kRow) {
        Error error = reader->error();
        if (outcome == RecordReader::Outcome::kNotAnObject) {
          error = RecogniseOtherFormat(line).value_or(error);
        }
        error.at = Locate(row);
        return Failure(std::move(error));
      }
      ++row;
    }
    DecodedRows rows = reader->Finish();
    sources_ = rows.sources;
    return rows;
  }

  std::string Locate(std::int64_t row) const override {
    row = sources_.RecordOf(row);
    const auto blanks =
        std::ranges::upper_bound(rows_after_blanks_, row) - rows_after_blanks_.begin();
    return LinePlace(name_, first_line_ + row + blanks);
  }

  std::unique_ptr<Records> TakeApart() override {
    std::vector<TextPlace> places;
    places.reserve(ends_.size());
    std::size_t begin = 0;
    for (const std::size_t end : ends_) {
      places.emplace_back(begin, end - begin, first_line_ + std::ssize(places));
      begin = end + 1;
    }
    return MakeTextRecords(name_, std::move(text_), std::move(places), RejoinJson(schema_));
  }

 private:
  std::shared_ptr<const JsonSchema> schema_;
  std::string name_;
  std::int64_t first_line_;
  std::int64_t bytes_;
  ByteBuffer text_;
  std::vector<std::uint32_t> ends_;
  std::vector<std::int64_t> rows_after_blanks_;  // One for each blank line.
  RowSources sources_;  // Until it is decoded, each other line counts as a row.
};

class LineReader final : public ChunkReader {
 public:
  LineReader(std::shared_ptr<const JsonSchema> schema, std::unique_ptr<ByteSource> source,
             std::string name)
      : schema_(std::move(schema)),
        window_(std::move(source)),
        name_(std::move(name)),
        usual_bytes_(std::min(UsualChunkBytes(schema_->row),
                              schema_->times.options().record_limit.most_text_bytes() + 1)),
        most_lines_(MostRowsInChunk(schema_->row)),
        most_bytes_(MostBytesInChunk(schema_->row)) {}

  Result<std::unique_ptr<RowChunk>> Next() override {
    if (next_line_ == 1 && !document_) {
      SKEP_TRY(window_.Fill(kTextChunkBytes));
      if (IsJsonDocument(window_.text())) {
        document_ = ReadJsonDocument(schema_, std::move(window_), name_);
      }
    }
    if (long_line_ && !long_line_->ended()) return long_line_->Next(window_);
    return document_ ? document_->Next() : NextLines();
  }

  std::vector<std::string> UndeclaredFields() const override {
    return UndeclaredInRows(schema_->row, schema_->shape);
  }

 private:
  Result<std::unique_ptr<RowChunk>> NextLines() {
    const std::size_t longest = schema_->times.options().record_limit.most_text_bytes();
    std::vector<std::uint32_t> ends;
    // More than one round only for a line that is longer than a chunk.
    for (std::size_t searched = 0; ends.empty(); searched = window_.text().size()) {
      SKEP_TRY(window_.Fill(std::clamp(searched * 2, usual_bytes_, longest + 1)));
      const std::string_view text = window_.text();
      if (text.empty()) return nullptr;
      FindLineEnds(text, searched, ends);
      if ((ends.empty() ? text.size() : ends.front()) > longest) return StartLongLine();
      if (window_.ended() && HasRoom(ends) && !text.ends_with('\n')) {
        ends.push_back(static_cast<std::uint32_t>(text.size()));
      }
    }
    ByteBuffer text = window_.Take(std::min<std::size_t>(ends.back() + 1, window_.text().size()));
    text.Fill(kJsonPaddingBytes + 1, ' ');
    const std::int64_t first_line = std::exchange(next_line_, next_line_ + std::ssize(ends));
    return std::make_unique<LineChunk>(schema_, name_, first_line, std::move(text),
                                       std::move(ends));
  }

  bool HasRoom(const std::vector<std::uint32_t>& ends) const {
    return ends.empty() || (ends.size() < most_lines_ && ends.back() < most_bytes_);
  }

  void FindLineEnds(std::string_view text, std::size_t from,
                    std::vector<std::uint32_t>& ends) const {
    for (std::size_t end = text.find('\n', from); end != std::string_view::npos && HasRoom(ends);
         end = text.find('\n', end + 1)) {
      ends.push_back(static_cast<std::uint32_t>(end));
    }
  }

  Result<std::unique_ptr<RowChunk>> StartLongLine() {
    // The end is where reading stopped, and says nothing about the file.
    const std::optional<Error> other = RecogniseOtherFormat(
        std::string(TrimRecord(window_.text().substr(0, kTextChunkBytes))) + "...");
    Error error = other.value_or(schema_->times.options().record_limit.TooLong("line"));
    error.at = LinePlace(name_, next_line_++);
    if (other) return Failure(std::move(error));
    return long_line_.emplace(std::move(error), "\n").Next(window_);
  }

  std::shared_ptr<const JsonSchema> schema_;
  TextWindow window_;
  std::string name_;
  std::size_t usual_bytes_;
  std::size_t most_lines_;
  std::size_t most_bytes_;
  std::optional<LongLine> long_line_;
  std::int64_t next_line_ = 1;
  std::unique_ptr<ChunkReader> document_;  // Takes over if the file is not in lines.
};

}  // namespace

Rejoin RejoinJson(std::shared_ptr<const JsonSchema> schema) {
  return [schema = std::move(schema)](ByteBuffer text, std::vector<std::uint32_t> ends) {
    text.Fill(kJsonPaddingBytes, ' ');
    return std::make_unique<LineChunk>(schema, "", 1, std::move(text), std::move(ends));
  };
}

std::unique_ptr<ChunkReader> ReadJsonLines(std::shared_ptr<const JsonSchema> schema,
                                           std::unique_ptr<ByteSource> source, std::string name) {
  return std::make_unique<LineReader>(std::move(schema), std::move(source), std::move(name));
}

}  // namespace skep
