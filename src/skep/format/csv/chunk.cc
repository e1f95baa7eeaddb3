#include "skep/format/csv/chunk.h"

#include <algorithm>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/csv/quoting.h"
#include "skep/format/csv/records.h"
#include "skep/format/csv/spellings.h"
#include "skep/format/json/record_reader.h"
#include "skep/rows/column/column_builder.h"
#include "skep/rows/column/flattened_marks.h"
#include "skep/rows/column/names.h"
#include "skep/rows/column/numbers.h"
#include "skep/rows/column/text_records.h"
#include "skep/rows/column/tokens.h"
#include "skep/rows/utf8.h"

namespace skep {
namespace {

enum class Family : std::uint8_t { kText, kNumber, kBoolean, kTime, kEpoch, kNested };

Family FamilyOf(const Type& type) {
  if (IsNested(type)) return Family::kNested;
  switch (type.kind) {
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
    case TypeKind::kBinary:
      return Family::kText;
    case TypeKind::kBoolean:
      return Family::kBoolean;
    case TypeKind::kDate:
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return Family::kTime;
    default:
      return Family::kNumber;
  }
}

constexpr std::string_view kDumpsNull = "\\N";
constexpr std::string_view kTotalsHint = "this looks like a row of totals; remove it from the file";

// Turns records into the rows of one batch.
class RowBuilder {
 public:
  // All cells will be within `text`.
  RowBuilder(const CsvFile& file, std::string_view text, std::int64_t expected_rows)
      : file_(file), text_end_(text.data() + text.size()), unknown_(file.targets.size()) {
    const bool is_literal = !file.layout.spaced && file.times.options().null_text.empty();
    const bool has_plain_numbers = file.options.decimal_mark.empty() && !file.layout.point_in_doubt;
    columns_.reserve(file.fields.size());
    for (const Field& field : file.fields) {
      const auto key = std::ranges::find(file.keys, field.name, &Field::name);
      const Field& declared = key == file.keys.end() ? field : *key;
      Column& column = columns_.emplace_back(ColumnBuilder(field.type, file.times, field.name),
                                             FamilyOf(declared.type), &declared);
      column.is_key = key != file.keys.end();
      if (column.family == Family::kTime && file.times.For(field.name).reads_epochs())
        column.family = Family::kEpoch;
      column.has_shortcut =
          is_literal && (column.family == Family::kText || (has_plain_numbers && !column.is_key));
      column.builder.Reserve(expected_rows);
    }
    for (std::size_t i = 0; i < file.targets.size(); ++i) {
      const int target = file.targets[i];
      if (target == NameMatcher::kNone) {
        if (IsLostMark(file.layout.names[i], file.fields)) marks_.push_back(i);
        continue;
      }
      Column& column = columns_[target];
      column.in_file = true;
      if (column.family != Family::kNested) continue;
      column.json_schema = std::make_unique<JsonSchema>(
          Type{.kind = TypeKind::kStruct, .children = {*column.field}}, file.times);
      column.json = RecordReader::Make(*column.json_schema, expected_rows);
    }
  }

  Result<void> Add(std::span<const CsvCell> cells, std::int64_t line) {
    const CsvLayout& layout = file_.layout;
    const std::size_t width = layout.names.size();
    if (cells.size() != width && (cells.size() < width || cells.size() > layout.most_fields ||
                                  !IsBlank(cells.subspan(width)))) {
      return WrongWidth(cells, line);
    }
    if (RepeatsHeader(cells)) {
      return BadCsv(file_.name, line, "the header is repeated, as where files were joined",
                    "pass the files separately, or remove the line");
    }
    for (const std::size_t i : marks_) {
      if (auto marked = CheckMark(layout.names[i], cells[i].Value(layout.syntax, unquoted_));
          !marked)
        return BadCsv(file_.name, line, marked.error().message, marked.error().hint);
    }
    for (std::size_t i = 0; i < width; ++i) {
      const int target = file_.targets[i];
      if (target == NameMatcher::kNone) {
        ++unknown_[i];
      } else if (!TryAppend(cells[i], columns_[target]) &&
                 !Append(cells[i], i > 0 && layout.spaced, columns_[target])) [[unlikely]] {
        if (LooksLikeTotals(cells)) error_.hint = kTotalsHint;
        line += CountLineEnds({cells.front().text.data(), cells[i].text.data()});
        return BadCsv(file_.name, line, std::move(error_.message), std::move(error_.hint));
      }
    }
    ++rows_;
    return {};
  }

  // Whether a record of nothing but white space is a row all the same.
  bool KeepsBlank(std::span<const CsvCell> cells) const {
    // A lone "" is how writers keep an empty value from being a blank line.
    if (file_.targets.size() == 1) return cells.front().quoted;
    if (cells.size() < file_.targets.size()) return false;
    // In a text column, what is quoted is a string.
    for (std::size_t i = 0; i < file_.targets.size(); ++i) {
      const int target = file_.targets[i];
      if (cells[i].quoted && target != NameMatcher::kNone &&
          columns_[target].family == Family::kText)
        return true;
    }
    return false;
  }

  DecodedRows Finish() {
    DecodedRows rows;
    arrow::ArrayDataVector arrays;
    for (Column& column : columns_) {
      if (column.json) {
        const DecodedRows nested = column.json->Finish();
        arrays.push_back(nested.batch->column_data(0));
        MergeUnknownFields(nested.unknown_fields, rows.unknown_fields);
        rows.absent_fields.insert(rows.absent_fields.end(), nested.absent_fields.begin(),
                                  nested.absent_fields.end());
        continue;
      }
      if (!column.in_file) rows.absent_fields.push_back(column.field->name);
      while (column.builder.length() < rows_) column.builder.AppendNull();
      arrays.push_back(column.builder.Finish());
    }
    for (std::size_t i = 0; i < unknown_.size(); ++i) {
      if (unknown_[i] == 0) continue;
      MergeUnknownFields({{file_.layout.names[i], unknown_[i]}}, rows.unknown_fields);
    }
    rows.batch = arrow::RecordBatch::Make(file_.arrow_schema, rows_, std::move(arrays));
    return rows;
  }

 private:
  struct Column {
    ColumnBuilder builder;
    Family family;
    const Field* field;
    bool in_file = false;
    bool has_shortcut = false;  // No flag and no doubt gives a plain value another meaning.
    bool is_key = false;        // Then `builder` takes any text, which the partitioner checks.
    // These stand in for `builder` where the cells hold JSON.
    std::unique_ptr<JsonSchema> json_schema;
    std::unique_ptr<RecordReader> json;
  };

  // In a file of one column, that is just a value.
  bool RepeatsHeader(std::span<const CsvCell> cells) const {
    const std::vector<std::string>& names = file_.layout.names;
    if (!file_.layout.has_header || names.size() < 2) return false;
    for (std::size_t i = names.size() - 1; i > 0; --i) {
      if (Unpadded(cells[i].text) != names[i]) return false;
    }
    // A byte order mark may come first.
    return cells.front().text.contains(names.front());
  }

  // A shortcut for Append, which changes nothing if it is false.
  [[gnu::always_inline]] bool TryAppend(const CsvCell& cell, Column& column) const {
    const std::string_view text = cell.text;
    if (!column.has_shortcut || cell.escaped || text.empty() ||
        std::cmp_less(text_end_ - text.data(), kPlainPaddingBytes))
      return false;
    if (column.family != Family::kText) return column.builder.TryAppendLiteral(text);
    return text.front() != kDumpsNull.front() && column.builder.TryAppendString(text);
  }

  // This and the functions that it calls set `error_` when they return false.
  [[gnu::noinline]] bool Append(const CsvCell& cell, bool spaced, Column& column) {
    std::string_view text = cell.Value(file_.layout.syntax, unquoted_);
    if (spaced && !cell.quoted && text.starts_with(' ')) text.remove_prefix(1);
    const ValueOptions& values = file_.times.options();
    if (column.family == Family::kText) {
      const bool is_null =
          cell.quoted ? (file_.layout.quotes_all || text.empty()) && values.IsNullText(text)
                      : text.empty() || values.IsNullText(text);
      if (!is_null && text == kDumpsNull && !cell.quoted && MayBeDump()) [[unlikely]] {
        error_ = {.message = CannotWrite(text, column) + ": it could stand for NULL, or be text",
                  .hint =
                      R"(pass --null-text '\N' if it is NULL, as Hive and databases write it, )"
                      R"(and --quote none --escape '\' for a database's dump; else --escape none)"};
        return false;
      }
      if (!is_null) return Convert(text, text, column);
      column.builder.AppendNull();
      return true;
    }
    text = Unpadded(text);
    const bool is_null = text.empty() || values.IsNullText(text);
    if (column.family == Family::kNested) return AppendJson(is_null ? "null" : text, column);
    if (is_null) {
      column.builder.AppendNull();
      return true;
    }
    if (column.family == Family::kNumber || (column.family == Family::kEpoch && HasMarks(text)))
      return AppendNumber(text, column);
    return Convert(column.family == Family::kBoolean ? PlainBoolean(text) : text, text, column);
  }

  // Whether the flags leave open what \N means. They do not if they have made an escape of it.
  bool MayBeDump() const {
    const CsvSyntax& syntax = file_.layout.syntax;
    return file_.options.escape.empty() || (syntax.escape && syntax.quote);
  }

  // Whether it is a number whose reading depends on --decimal-mark.
  bool HasMarks(std::string_view text) {
    const std::string& mark = file_.options.decimal_mark;
    return mark.empty() ? PointMayGroup(text) : !PlainNumber(text, mark.front(), scratch_).empty();
  }

  bool AppendNumber(std::string_view text, Column& column) {
    text = PlainSign(text, with_hyphen_);
    if (const std::string& mark = file_.options.decimal_mark; !mark.empty()) {
      const std::string_view plain = PlainNumber(text, mark.front(), scratch_);
      return plain.empty() ? Misfit(ValueFault::kNotNumber, text, column)
                           : Convert(plain, text, column);
    }
    if (file_.layout.point_in_doubt && PointMayGroup(text)) {
      error_ = {.message = CannotWrite(text, column) +
                           ": in a file with semicolons, the point may mark thousands",
                .hint = "pass --decimal-mark . if it begins a fraction, else --decimal-mark ,"};
      return false;
    }
    if (column.is_key && text.contains(',')) return Misfit(ValueFault::kNotNumber, text, column);
    return Convert(text, text, column);
  }

  bool AppendJson(std::string_view text, Column& column) {
    scratch_.assign(text).append(kJsonPaddingBytes + 1, ' ');
    const auto outcome = column.json->ReadOnlyField({scratch_.data(), text.size()});
    if (outcome == RecordReader::Outcome::kRow) return true;
    error_ = column.json->error();
    if (outcome == RecordReader::Outcome::kNotAnObject) {
      error_ = {.message = CannotWrite(text, column) + ": it is not JSON",
                .hint = NullTextHint(text)};
    }
    return false;
  }

  bool Convert(std::string_view plain, std::string_view text, Column& column) {
    const ValueFault fault = column.builder.AppendText(plain);
    return fault == ValueFault::kNone || Misfit(fault, text, column);
  }

  [[gnu::cold]] bool Misfit(ValueFault fault, std::string_view text, const Column& column) {
    error_ = DescribeFault(fault, CannotWrite(text, column), text, file_.times.options(),
                           column.field->name);
    if (error_.hint.empty() && fault == ValueFault::kNotNumber) error_.hint = NumberHint(text);
    return false;
  }

  static std::string CannotWrite(std::string_view text, const Column& column) {
    return fmt::format("cannot write {} to column {} ({})", Quote(text), column.field->name,
                       ToString(column.field->type));
  }

  [[gnu::cold]] Failure WrongWidth(std::span<const CsvCell> cells, std::int64_t line) const {
    const CsvLayout& layout = file_.layout;
    const std::string_view row(cells.front().text.begin(), cells.back().text.end());
    std::string_view hint =
        cells.size() < layout.names.size()
            ? "see whether the row is cut off, is a note, or has a line break outside quotes; "
              "--delimiter and --skip-lines set the delimiter and the header"
            : "quote each value that holds the delimiter; --delimiter and --skip-lines set the "
              "delimiter and the header";
    if (LooksLikeTotals(cells)) hint = kTotalsHint;
    if (file_.name.empty()) hint = kFieldsHint;
    const bool has_quotes = layout.syntax.quote && row.contains(*layout.syntax.quote);
    return BadCsv(
        file_.name, line,
        fmt::format("the row {} has {} where {} {}, with the delimiter {}", Quote(row),
                    Count(std::ssize(cells), "field"),
                    layout.has_header ? "the header names" : "it should have", layout.names.size(),
                    Quote({&layout.syntax.delimiter, 1})),
        std::string(hint) + (has_quotes ? "; --quote and --escape say what a quote means" : ""));
  }

  const CsvFile& file_;
  const char* text_end_;
  std::vector<Column> columns_;
  std::vector<std::int64_t> unknown_;  // For each field of the file.
  std::vector<std::size_t> marks_;
  std::int64_t rows_ = 0;
  std::string unquoted_;
  std::string with_hyphen_;
  std::string scratch_;
  Error error_;
};

class CsvChunk final : public RowChunk {
 public:
  CsvChunk(std::shared_ptr<const CsvFile> file, ByteBuffer text, std::int64_t first_line,
           std::int64_t lines)
      : file_(std::move(file)),
        bytes_(static_cast<std::int64_t>(text.size())),
        text_(std::move(text)),
        first_line_(first_line),
        most_rows_(std::min(lines, bytes_ / std::ssize(file_->targets)) + 1) {}

  std::int64_t bytes() const override { return bytes_; }

  Result<DecodedRows> Decode() override {
    const ByteBuffer text = std::move(text_);
    const bool is_utf8 = IsUtf8(text.view());
    RowBuilder rows(*file_, text.view(), most_rows_);
    const bool in_doubt = MayHaveQuotingDoubt(file_->layout, text.view());
    CsvScanner scanner(text.view(), file_->layout.syntax);
    while (!scanner.rest().empty()) {
      const char* const begin = scanner.rest().data();
      const std::int64_t line = first_line_ + scanner.lines();
      if (const auto outcome = scanner.Next(); outcome != CsvScanner::Outcome::kRecord) {
        return BadCsvRecord(file_->name, line, scanner, outcome);
      }
      const std::span<const CsvCell> cells = scanner.cells();
      if (in_doubt) SKEP_TRY(CheckQuoting(*file_, {begin, scanner.rest().data()}, cells, line));
      if (IsBlank(cells) && !rows.KeepsBlank(cells)) continue;
      if (!is_utf8) {
        for (const CsvCell& cell : cells) {
          if (!IsUtf8(cell.text)) return NotUtf8(file_->name, line, cell.text);
        }
      }
      SKEP_TRY(rows.Add(cells, line));
      lines_before_row_.push_back(static_cast<std::uint32_t>(line - first_line_));
    }
    return rows.Finish();
  }

  std::string Locate(std::int64_t row) const override {
    return fmt::format("{}, line {}", file_->name, first_line_ + lines_before_row_[row]);
  }

  std::unique_ptr<Records> TakeApart() override {
    std::vector<TextPlace> places;
    const bool in_doubt = MayHaveQuotingDoubt(file_->layout, text_.view());
    CsvScanner scanner(text_.view(), file_->layout.syntax);
    while (!scanner.rest().empty()) {
      std::string_view record = scanner.rest();
      const std::int64_t line = first_line_ + scanner.lines();
      if (scanner.Next() != CsvScanner::Outcome::kRecord) return nullptr;
      const std::size_t begin = text_.size() - record.size();
      record.remove_suffix(scanner.rest().size());
      if (in_doubt && !CheckQuoting(*file_, record, scanner.cells(), line)) return nullptr;
      // The last field may end in an escaped line break.
      const std::string_view last = scanner.cells().back().text;
      const auto fields_end = static_cast<std::size_t>(last.data() + last.size() - record.data());
      places.emplace_back(begin, std::max(record.find_last_not_of("\r\n") + 1, fields_end), line);
    }
    const auto rejoin = [file = file_](ByteBuffer text, const std::vector<std::uint32_t>& ends) {
      return MakeCsvChunk(file, std::move(text), 1, std::ssize(ends));
    };
    return MakeTextRecords(file_->name, std::move(text_), std::move(places), rejoin);
  }

 private:
  std::shared_ptr<const CsvFile> file_;
  std::int64_t bytes_;
  ByteBuffer text_;
  std::int64_t first_line_;
  std::int64_t most_rows_;
  std::vector<std::uint32_t> lines_before_row_;
};

Result<void> AddMessage(std::string_view value, const CsvFile& file, RowBuilder& rows) {
  if (!IsUtf8(value)) return NotUtf8({}, 1, value);
  if (value.starts_with(kByteOrderMark)) value.remove_prefix(kByteOrderMark.size());
  if (value.empty()) return Fail(ErrorCode::kBadInput, "the message is empty");
  CsvScanner scanner(value, file.layout.syntax);
  if (const auto outcome = scanner.Next(); outcome != CsvScanner::Outcome::kRecord) {
    return BadCsvRecord({}, 1, scanner, outcome);
  }
  if (!scanner.rest().empty()) {
    return Fail(ErrorCode::kBadInput, "the message " + Quote(value) + " has several lines");
  }
  if (MayHaveQuotingDoubt(file.layout, value))
    SKEP_TRY(CheckQuoting(file, value, scanner.cells(), 1));
  return rows.Add(scanner.cells(), 1);
}

}  // namespace

Result<DecodedRows> DecodeCsvMessages(const CsvFile& file, const MessageBlock& block) {
  RowBuilder rows(file, block.bytes, std::ssize(block.messages));
  for (std::size_t i = 0; i < block.messages.size(); ++i) {
    const auto added = AddMessage(block.Value(i), file, rows);
    if (!added) return block.Refuse(i, added.error());
  }
  return rows.Finish();
}

std::unique_ptr<RowChunk> MakeCsvChunk(std::shared_ptr<const CsvFile> file, ByteBuffer text,
                                       std::int64_t first_line, std::int64_t lines) {
  return std::make_unique<CsvChunk>(std::move(file), std::move(text), first_line, lines);
}

}  // namespace skep
