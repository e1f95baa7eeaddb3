#include "skep/format/csv/decoder.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <optional>
#include "skep/format/csv/chunk.h"
#include "skep/format/csv/records.h"
#include "skep/rows/column/long_line.h"
#include "skep/rows/column/text_window.h"

namespace skep {
namespace {

// Follows the quotes of a long line, by a short text that leaves a reader in the same state.
class QuoteFollower {
 public:
  explicit QuoteFollower(const CsvSyntax& syntax)
      : syntax_(syntax), marks_{' ', syntax.quote.value_or(' '), syntax.escape.value_or(' ')} {}

  // False if the record may go on after the line.
  bool Follow(std::string_view part, bool last) {
    text_ += part;
    if (last) return !IsOpen(text_.size());
    if (const std::size_t plain = text_.find_last_not_of(marks_); plain != std::string::npos) {
      const bool is_quoted = syntax_.quote && IsOpen(plain + 1);
      // In a dump, the byte that is kept may be an escaped one.
      text_.replace(0, plain, is_quoted ? std::string(1, *syntax_.quote) : "x");
    }
    return text_.size() <= 2 * kTextChunkBytes;
  }

 private:
  bool IsOpen(std::size_t size) const {
    return WholeRecordBytes(text_.substr(0, size) + '\n', syntax_) == 0;
  }

  CsvSyntax syntax_;
  std::string marks_;
  std::string text_;
};

class CsvReader final : public ChunkReader {
 public:
  CsvReader(TextWindow window, CsvFile file)
      : window_(std::move(window)),
        file_(std::make_shared<CsvFile>(std::move(file))),
        line_(file_->layout.line),
        limit_(file_->times.options().record_limit) {
    const Type row{.kind = TypeKind::kStruct, .children = file_->fields};
    // A row has at least a byte for each field.
    chunk_bytes_ = std::min({UsualChunkBytes(row), limit_.most_text_bytes(), MostBytesInChunk(row),
                             MostRowsInChunk(row) * file_->targets.size()});
  }

  Result<std::unique_ptr<RowChunk>> Next() override {
    if (file_->targets.empty()) return nullptr;
    if (long_line_ && !long_line_->ended()) return long_line_->Next(window_);
    const std::size_t longest_read = limit_.most_text_bytes() + 2;
    std::size_t count = 0;
    // More than one round only for a record that is longer than a chunk.
    for (std::size_t size = chunk_bytes_; count == 0; size = std::min(size * 2, longest_read)) {
      SKEP_TRY(window_.Fill(size));
      const std::string_view text = window_.text().substr(0, size);
      if (text.empty()) return nullptr;
      const bool last = window_.ended() && text.size() == window_.text().size();
      count = last ? text.size() : WholeRecordBytes(text, file_->layout.syntax);
      if (count == 0 && size == longest_read) return StartLongLine();
    }
    ByteBuffer text = window_.Take(count);
    const std::int64_t lines = CountLineEnds(text.view());
    return MakeCsvChunk(file_, std::move(text), std::exchange(line_, line_ + lines), lines);
  }

  std::vector<std::string> UndeclaredFields() const override {
    std::vector<std::string> names;
    for (int i = 0; i < std::ssize(file_->fields); ++i) {
      if (!std::ranges::contains(file_->targets, i)) names.push_back(file_->fields[i].name);
    }
    return names;
  }

 private:
  // A record of several lines is not set aside: one stray quote could take the whole file with it.
  Result<std::unique_ptr<RowChunk>> StartLongLine() {
    Error error = limit_.TooLong("record");
    Failure endless = BadCsv(
        file_->name, line_, error.message + ", and goes on past the end of its line",
        "look on that line for a quote that is never closed, or pass --quote none if quotes are "
        "ordinary text; else raise --memory or shorten the record");
    if (CountLineEnds(window_.text().substr(0, limit_.most_text_bytes())) > 0) return endless;
    error.at = fmt::format("{}, line {}", file_->name, line_++);
    auto watch = [quotes = QuoteFollower(file_->layout.syntax), endless](
                     std::string_view part, bool last) mutable -> Result<void> {
      if (quotes.Follow(part, last)) return {};
      return Failure(endless);
    };
    return long_line_.emplace(std::move(error), "\n\r", std::move(watch)).Next(window_);
  }

  TextWindow window_;
  std::shared_ptr<const CsvFile> file_;
  std::int64_t line_;
  RecordLimit limit_;
  std::size_t chunk_bytes_ = 0;
  std::optional<LongLine> long_line_;
};

}  // namespace

Result<MessageDecoder> MakeCsvMessageDecoder(const std::vector<Field>& fields,
                                             const std::vector<Field>& keys,
                                             const ValueOptions& values,
                                             const CsvOptions& options) {
  const auto file =
      std::make_shared<CsvFile>(CsvFile{.fields = fields, .keys = keys, .options = options});
  SKEP_ASSIGN(file->times, TimeParser::Make(values));
  CsvLayout& layout = file->layout;
  SKEP_ASSIGN(layout, LayoutOfFlags(options));
  for (const Field& field : fields) layout.names.push_back(field.name);
  layout.most_fields = fields.size();
  layout.point_in_doubt = layout.syntax.delimiter == ';' && options.decimal_mark.empty();
  SKEP_ASSIGN(file->targets, MatchCsvFields(layout, {}, fields));
  return [file](MessageBlock& block) { return DecodeCsvMessages(*file, block); };
}

Result<std::unique_ptr<ChunkReader>> ReadCsv(std::unique_ptr<ByteSource> source, std::string name,
                                             const std::vector<Field>& fields,
                                             const std::vector<Field>& keys,
                                             const ValueOptions& values,
                                             const CsvOptions& options) {
  CsvFile file{.name = std::move(name), .fields = fields, .keys = keys, .options = options};
  SKEP_ASSIGN(file.times, TimeParser::Make(values));
  TextWindow window(std::move(source));
  SKEP_TRY(window.Fill(kCsvHeadBytes));
  SKEP_ASSIGN(file.layout,
              FindCsvLayout(window.text(), window.ended(), file.name, fields, options));
  SKEP_ASSIGN(file.targets, MatchCsvFields(file.layout, file.name, fields));
  window.Drop(file.layout.offset);
  return std::make_unique<CsvReader>(std::move(window), std::move(file));
}

}  // namespace skep
