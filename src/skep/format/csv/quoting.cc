#include "skep/format/csv/quoting.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/rows/column/names.h"

namespace skep {
namespace {

constexpr char kBackslash = '\\';

// With other delimiters, RFC 4180 is the rule, and quoting without need is common.
bool IsOftenUnquoted(char delimiter) { return delimiter == '\t' || delimiter == '\x01'; }

bool HasWidth(std::span<const CsvCell> cells, std::size_t width) {
  return cells.size() >= width && IsBlank(cells.subspan(width));
}

std::string_view WithoutLineEnd(std::string_view record) {
  return record.substr(0, record.find_last_not_of("\r\n") + 1);
}

bool SpansLines(std::string_view text) { return text.contains('\n') || text.contains('\r'); }

struct Backslashes {
  bool may_escape = false;  // One comes before a quote or another backslash.
  bool are_text = false;    // A writer that escapes would have spelled the field otherwise.
};

Backslashes StudyBackslashes(const CsvCell& cell, char quote) {
  Backslashes found;
  if (!cell.quoted) return found;
  const std::string_view text = cell.text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == quote) {
      // After \" it would be the closing one.
      found.are_text = found.are_text || (i + 1 < text.size() && text[i + 1] == quote);
      ++i;
    } else if (text[i] == kBackslash) {
      const char next = ++i < text.size() ? text[i] : quote;
      (next == quote || next == kBackslash ? found.may_escape : found.are_text) = true;
    }
  }
  return found;
}

// Whether the lines of one record would pass for rows of their own if quotes were text.
bool LinesCouldBeRows(std::string_view record, char delimiter, std::size_t width,
                      const auto& could_be_row) {
  if (width < 2 && !IsOftenUnquoted(delimiter)) return false;
  CsvScanner scanner(record, {.delimiter = delimiter, .quote = std::nullopt});
  int lines = 0;
  int rows = 0;
  bool is_row = false;
  while (!scanner.rest().empty() && scanner.Next() == CsvScanner::Outcome::kRecord) {
    if (IsBlank(scanner.cells())) continue;
    is_row = HasWidth(scanner.cells(), width) && could_be_row(scanner.cells());
    if (lines++ == 0 && !is_row) return false;
    rows += is_row ? 1 : 0;
  }
  // Some of those between may be bad records.
  return is_row && rows * 2 > lines;
}

// For a record on one line: whether only a writer that quotes would have spelled the field so.
bool ProvesQuoting(const CsvCell& cell, char delimiter) {
  return cell.quoted && (cell.escaped || cell.text.contains(delimiter));
}

// How well one syntax suits the start of a file.
struct SyntaxTrial {
  SyntaxTrial(std::string_view records, bool whole, std::size_t width, const CsvSyntax& syntax)
      : columns_(width) {
    CsvScanner scanner(whole ? records : records.substr(0, WholeRecordBytes(records, syntax)),
                       syntax);
    while (!scanner.rest().empty()) {
      std::string_view record = scanner.rest();
      if ((outcome = scanner.Next()) != CsvScanner::Outcome::kRecord) break;
      record.remove_suffix(scanner.rest().size());
      if (HasWidth(scanner.cells(), width)) {
        if (syntax.quote) Study(WithoutLineEnd(record), scanner.cells().first(width), syntax);
      } else if (!IsBlank(scanner.cells())) {
        ++ragged_rows;
      }
    }
    quotes = quotes || std::ranges::any_of(columns_, [](const Column& column) {
               return column.quoted > 1 && column.bare == 0;
             });
  }

  auto faults() const { return std::tuple(outcome != CsvScanner::Outcome::kRecord, ragged_rows); }

  CsvScanner::Outcome outcome = CsvScanner::Outcome::kRecord;
  int ragged_rows = 0;
  bool quotes = false;             // The writer surely quotes.
  bool has_bare_quote = false;     // In a field that is not quoted.
  bool backslash_is_text = false;  // The writer surely does not escape.

 private:
  struct Column {
    int quoted = 0;
    int bare = 0;
  };

  void Study(std::string_view record, std::span<const CsvCell> cells, const CsvSyntax& syntax) {
    if (!SpansLines(record)) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const CsvCell& cell = cells[i];
        if (!cell.text.empty()) ++(cell.quoted ? columns_[i].quoted : columns_[i].bare);
        quotes = quotes || ProvesQuoting(cell, syntax.delimiter);
        has_bare_quote = has_bare_quote || (!cell.quoted && cell.text.contains(*syntax.quote));
      }
    } else if (!LinesCouldBeRows(record, syntax.delimiter, cells.size(),
                                 [](auto /*cells*/) { return true; })) {
      quotes = true;
    }
    backslash_is_text = backslash_is_text || std::ranges::any_of(cells, [&](const CsvCell& cell) {
                          return StudyBackslashes(cell, *syntax.quote).are_text;
                        });
  }

  std::vector<Column> columns_;
};

// Numbers and times have digits.
bool CouldFitColumns(const CsvFile& file, std::span<const CsvCell> cells) {
  for (std::size_t i = 0; i < file.targets.size(); ++i) {
    if (file.targets[i] == NameMatcher::kNone) continue;
    const TypeKind kind = file.fields[file.targets[i]].type.kind;
    const bool has_digits = kind == TypeKind::kInt || kind == TypeKind::kBigInt ||
                            kind == TypeKind::kDecimal || IsTime(kind);
    const std::string_view text = Trim(cells[i].text);
    if (has_digits && text.find_first_of("0123456789") == std::string_view::npos &&
        NullTextHint(text).empty() && !file.times.options().IsNullText(text)) {
      return false;
    }
  }
  return true;
}

// Spreadsheets also quote what holds a comma, and databases a text that looks like their NULL.
bool IsQuotedWithoutNeed(const CsvCell& cell, const ValueOptions& values) {
  return cell.quoted && !cell.text.empty() && Trim(cell.text) == cell.text &&
         cell.text.find_first_of(",;") == std::string_view::npos && !values.IsNullText(cell.text);
}

Result<void> CheckQuotes(const CsvFile& file, std::string_view record,
                         std::span<const CsvCell> cells, std::int64_t line) {
  const CsvSyntax& syntax = file.layout.syntax;
  const auto refuse = [&](std::string message) {
    return BadCsv(file.name, line, std::move(message),
                  R"(pass --quote none if the writer quotes nothing, or --quote '"' if it does)");
  };
  if (SpansLines(record)) {
    const auto fits = [&](std::span<const CsvCell> row) { return CouldFitColumns(file, row); };
    if (!LinesCouldBeRows(record, syntax.delimiter, file.targets.size(), fits)) return {};
    return refuse(fmt::format("{} could be one row with a quoted value, or {} with stray quotes",
                              Quote(record), Count(CountLineEnds(record) + 1, "row")));
  }
  const auto proves = [&](const CsvCell& cell) { return ProvesQuoting(cell, syntax.delimiter); };
  if (!IsOftenUnquoted(syntax.delimiter) || std::ranges::any_of(cells, proves)) return {};
  for (const CsvCell& cell : cells) {
    if (IsQuotedWithoutNeed(cell, file.times.options())) {
      return refuse("the quotes around " + Quote(cell.text) + " could belong to the value");
    }
    if (!cell.quoted && syntax.escape && cell.text.contains(*syntax.escape)) {
      return refuse(Quote(cell.text) + " has an escape only if the writer quotes nothing");
    }
  }
  return {};
}

Result<void> CheckBackslashes(const CsvFile& file, std::span<const CsvCell> cells,
                              std::int64_t line) {
  const CsvCell* doubtful = nullptr;
  for (const CsvCell& cell : cells) {
    const Backslashes found = StudyBackslashes(cell, *file.layout.syntax.quote);
    if (found.are_text) return {};
    if (found.may_escape && doubtful == nullptr) doubtful = &cell;
  }
  if (doubtful == nullptr) return {};
  return BadCsv(
      file.name, line,
      "a backslash in the quoted value " + Quote(doubtful->text) + " could be an escape, or text",
      R"(pass --escape '\' if it is an escape, as Spark writes; else --escape none)");
}

}  // namespace

void SettleQuoting(std::string_view records, bool whole, std::size_t width, CsvLayout& layout) {
  CsvSyntax& syntax = layout.syntax;
  if ((!layout.quote_in_doubt && !layout.escape_in_doubt) || !records.contains(*syntax.quote))
    return;
  const SyntaxTrial usual(records, whole, width, syntax);
  if (usual.quotes) layout.quote_in_doubt = false;
  if (layout.escape_in_doubt && usual.backslash_is_text) layout.escape_in_doubt = false;

  const bool has_escaped_quote = records.contains(std::string{kBackslash, *syntax.quote});
  if (layout.escape_in_doubt && has_escaped_quote) {
    CsvSyntax escaping = syntax;
    escaping.escape = kBackslash;
    const SyntaxTrial other(records, whole, width, escaping);
    if (other.faults() < usual.faults() && !other.backslash_is_text) {
      syntax = escaping;
      layout.quote_in_doubt = layout.escape_in_doubt = false;
    } else if (usual.faults() < other.faults()) {
      layout.escape_in_doubt = false;
    }
  }
  // An open quote alone does not show it, since the file may be cut off.
  const bool has_stray_quote =
      usual.has_bare_quote || usual.outcome == CsvScanner::Outcome::kTextAfterQuote;
  if (layout.quote_in_doubt && IsOftenUnquoted(syntax.delimiter) && has_stray_quote &&
      !has_escaped_quote) {
    CsvSyntax unquoted = syntax;
    unquoted.quote.reset();
    if (SyntaxTrial(records, whole, width, unquoted).ragged_rows <= usual.ragged_rows) {
      syntax = unquoted;
      layout.quote_in_doubt = layout.escape_in_doubt = false;
    }
  }
}

bool MayHaveQuotingDoubt(const CsvLayout& layout, std::string_view text) {
  const CsvSyntax& syntax = layout.syntax;
  if (layout.quote_in_doubt) {
    return text.contains(*syntax.quote) || (syntax.escape && text.contains(*syntax.escape));
  }
  return layout.escape_in_doubt && text.contains(kBackslash);
}

Result<void> CheckQuoting(const CsvFile& file, std::string_view record,
                          std::span<const CsvCell> cells, std::int64_t line) {
  if (file.layout.quote_in_doubt) SKEP_TRY(CheckQuotes(file, WithoutLineEnd(record), cells, line));
  return file.layout.escape_in_doubt ? CheckBackslashes(file, cells, line) : Result<void>();
}

}  // namespace skep
