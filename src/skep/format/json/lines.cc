#include "skep/format/json/lines.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/format/column/byte_buffer.h"
#include "skep/format/json/tokens.h"

namespace skep {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 20U;
// A missing field takes room too, so short lines for a wide table make smaller chunks.
constexpr std::size_t kMostCellsInChunk = std::size_t{1} << 20U;

std::size_t CellsInRow(const Type& type) {
  std::size_t cells = 1;
  for (const Field& child : type.children) cells += CellsInRow(child.type);
  return cells;
}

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
    return BadFile("the input is UTF-16, not UTF-8", "convert it with: iconv -f UTF-16 -t UTF-8");
  }
  if (line.starts_with("\x1F\x8B")) {
    return BadFile("the input is compressed with gzip", "pipe it through: gzip -dc");
  }
  if (line.starts_with('[')) {
    return BadFile("the input is a JSON array, not one object a line",
                   "convert it with: jq -c '.[]'");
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
  // Each of `ends` is the place of a newline in `text`, and padding follows the last.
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
    return reader->Finish();
  }

  std::string Locate(std::int64_t row) const override {
    const auto blanks =
        std::ranges::upper_bound(rows_after_blanks_, row) - rows_after_blanks_.begin();
    return LinePlace(name_, first_line_ + row + blanks);
  }

 private:
  std::shared_ptr<const JsonSchema> schema_;
  std::string name_;
  std::int64_t first_line_;
  std::int64_t bytes_;
  ByteBuffer text_;
  std::vector<std::uint32_t> ends_;
  std::vector<std::int64_t> rows_after_blanks_;  // One for each blank line.
};

class LineReader final : public ChunkReader {
 public:
  LineReader(std::shared_ptr<const JsonSchema> schema, std::unique_ptr<ByteSource> source,
             std::string name)
      : schema_(std::move(schema)),
        source_(std::move(source)),
        name_(std::move(name)),
        most_lines_(std::max<std::size_t>(kMostCellsInChunk / CellsInRow(schema_->row), 1)) {}

  Result<std::unique_ptr<RowChunk>> Next() override {
    ByteBuffer text;
    text.Reserve(kChunkBytes + kJsonPaddingBytes + 1);
    text.Append(rest_);
    std::vector<std::uint32_t> ends;
    // More than one round only for a line that is longer than a chunk.
    for (std::size_t searched = 0; ends.empty(); searched = text.size()) {
      SKEP_TRY(Fill(text, searched + kChunkBytes));
      if (text.size() == 0) return nullptr;
      FindLineEnds(text.view(), searched, ends);
      if ((ends.empty() ? text.size() : ends.front()) > kMostRecordBytes)
        return TooLong(text.view());
    }
    rest_ = text.view().substr(ends.back() + 1);
    text.Resize(ends.back() + 1);
    text.Fill(kJsonPaddingBytes, ' ');
    const std::int64_t first_line = std::exchange(next_line_, next_line_ + std::ssize(ends));
    return std::make_unique<LineChunk>(schema_, name_, first_line, std::move(text),
                                       std::move(ends));
  }

 private:
  // Reads until `text` has `size` bytes or the input ends, which it then does with a newline.
  Result<void> Fill(ByteBuffer& text, std::size_t size) {
    while (!ended_ && text.size() < size) {
      const std::size_t wanted = size - text.size();
      SKEP_ASSIGN(const std::size_t count, source_->Read({text.Reserve(wanted), wanted}));
      text.Resize(text.size() + count);
      ended_ = count == 0;
    }
    if (ended_ && text.size() > 0 && !text.view().ends_with('\n')) text.Push('\n');
    return {};
  }

  void FindLineEnds(std::string_view text, std::size_t from,
                    std::vector<std::uint32_t>& ends) const {
    for (std::size_t end = text.find('\n', from);
         end != std::string_view::npos && ends.size() < most_lines_;
         end = text.find('\n', end + 1)) {
      ends.push_back(static_cast<std::uint32_t>(end));
    }
  }

  Failure TooLong(std::string_view text) const {
    // The end is where reading stopped, and says nothing about the file.
    const std::string start = std::string(TrimRecord(text.substr(0, kChunkBytes))) + "...";
    Error error = RecogniseOtherFormat(start).value_or(
        BadFile(fmt::format("the line is longer than {} MiB", kMostRecordBytes >> 20U),
                "give each record a line of its own"));
    error.at = LinePlace(name_, next_line_);
    return Failure(std::move(error));
  }

  std::shared_ptr<const JsonSchema> schema_;
  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::size_t most_lines_;
  std::string rest_;  // Read, but in no chunk yet.
  std::int64_t next_line_ = 1;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ChunkReader> ReadJsonLines(std::shared_ptr<const JsonSchema> schema,
                                           std::unique_ptr<ByteSource> source, std::string name) {
  return std::make_unique<LineReader>(std::move(schema), std::move(source), std::move(name));
}

}  // namespace skep
