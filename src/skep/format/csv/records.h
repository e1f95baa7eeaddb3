#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/format/utf8.h"

// The grammar of CSV: RFC 4180, with any delimiter and any line ending. A quote opens a field only
// at its start, spaces aside; elsewhere it is text. Arrow's parser does not serve: it takes no
// spaces before an opening quote, and lets text follow a closing one.
namespace skep {

struct CsvCell {
  std::string_view text;  // Without its quotes.
  bool quoted = false;
  bool doubled_quotes = false;

  // Lasts until `scratch` changes.
  std::string_view Value(std::string& scratch) const;
};

class CsvScanner {
 public:
  enum class Outcome : std::uint8_t { kRecord, kUnclosedQuote, kTextAfterQuote, kTooManyFields };

  CsvScanner(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // Must not be called after any outcome but kRecord. The cell at fault is then the last.
  Outcome Next();

  std::span<const CsvCell> cells() const { return {cells_.data(), count_}; }
  std::string_view rest() const { return rest_; }
  // How many line ends come before `rest`.
  std::int64_t lines() const { return lines_; }

 private:
  Outcome TakeQuoted(const char*& at, CsvCell& cell) const;

  std::string_view rest_;
  char delimiter_;
  std::vector<CsvCell> cells_;
  std::size_t count_ = 0;
  std::int64_t lines_ = 0;
};

// Whether the cells hold nothing but white space.
bool IsBlank(std::span<const CsvCell> cells);

// The length of the records at the start of `text` that no further text could change.
std::size_t WholeRecordBytes(std::string_view text, char delimiter);

// Each of LF, CRLF and CR is one.
std::int64_t CountLineEnds(std::string_view text);

// Removes the first line and returns it without its end.
std::string_view TakeLine(std::string_view& text);

// A kBadInput error at a line of the file `name`.
Failure BadCsv(std::string_view name, std::int64_t line, std::string message, std::string hint);

// The same for a scanner that has just failed, in the record that begins on `line`.
Failure BadCsvRecord(std::string_view name, std::int64_t line, const CsvScanner& scanner,
                     CsvScanner::Outcome outcome);

Failure NotUtf8(std::string_view name, std::int64_t line, std::string_view text);

}  // namespace skep
