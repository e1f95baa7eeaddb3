#include "skep/format/csv/records.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/rows/column/names.h"

namespace skep {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

bool EndsField(char c, char delimiter) { return c == delimiter || c == '\n' || c == '\r'; }

// Finds the ends of a record's unquoted fields. It looks at 64 bytes at a time and keeps what it
// saw, so that finding one end need not wait for the one before.
class FieldEnds {
 public:
  FieldEnds(const char* begin, const char* end, char delimiter)
      : end_(end), delimiter_(delimiter), seen_to_(begin) {}

  // `at` never goes back.
  const char* From(const char* at) {
    while (true) {
      if (at < seen_to_) {
        const std::uint64_t rest = marks_ >> (kWindow - (seen_to_ - at));
        if (rest != 0) return at + std::countr_zero(rest);
        at = seen_to_;
      }
      if (end_ - at < kWindow) break;
      Look(at);
    }
    while (at != end_ && !EndsField(*at, delimiter_)) ++at;
    return at;
  }

 private:
  static constexpr std::ptrdiff_t kWindow = 64;

  void Look(const char* at) {
    marks_ = 0;
#ifdef __SSE2__
    for (std::ptrdiff_t i = 0; i < kWindow; i += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at + i));
      const auto find = [&](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
      const int found =
          _mm_movemask_epi8(_mm_or_si128(find(delimiter_), _mm_or_si128(find('\n'), find('\r'))));
      marks_ |= static_cast<std::uint64_t>(found) << i;
    }
#else
    for (std::ptrdiff_t i = 0; i < kWindow; ++i)
      marks_ |= std::uint64_t{EndsField(at[i], delimiter_)} << i;
#endif
    seen_to_ = at + kWindow;
  }

  const char* end_;
  char delimiter_;
  const char* seen_to_;
  std::uint64_t marks_ = 0;  // A bit for each byte of the window before `seen_to_`.
};

const char* SkipPadding(const char* at, const char* end, char delimiter) {
  while (at != end && *at == ' ' && delimiter != ' ') ++at;
  return at;
}

// The quote that closes a field whose text begins at `from`.
std::size_t FindClosingQuote(std::string_view text, std::size_t from, const CsvSyntax& syntax,
                             bool& escaped) {
  const char quote = *syntax.quote;
  if (syntax.escape) {
    for (std::size_t at = from; at < text.size(); ++at) {
      if (text[at] != quote && text[at] != syntax.escape) continue;
      if (text[at] == quote && (at + 1 == text.size() || text[at + 1] != quote)) return at;
      escaped = true;
      ++at;
    }
    return kNowhere;
  }
  std::size_t at = text.find(quote, from);
  while (at != kNowhere && at + 1 < text.size() && text[at + 1] == quote) {
    escaped = true;
    at = text.find(quote, at + 2);
  }
  return at;
}

// What follows an escape in a database's dump stands for this.
char DumpedByte(char letter) {
  constexpr std::string_view kLetters = "0bfnrtv";
  constexpr std::string_view kBytes("\0\b\f\n\r\t\v", kLetters.size());
  const std::size_t index = kLetters.find(letter);
  return index == kNowhere ? letter : kBytes[index];
}

std::size_t WholeDumpedBytes(std::string_view text, char escape) {
  std::size_t whole = 0;
  for (std::size_t at = 0; at < text.size(); at += text[at] == escape ? 2 : 1) {
    if (text[at] == '\n' || text[at] == '\r') whole = at + 1;
  }
  return whole;
}

bool OpensField(std::string_view text, std::size_t quote, char delimiter) {
  while (quote > 0 && text[quote - 1] == ' ' && delimiter != ' ') --quote;
  return quote == 0 || EndsField(text[quote - 1], delimiter);
}

}  // namespace

std::string_view CsvCell::Unescape(const CsvSyntax& syntax, std::string& scratch) const {
  scratch.clear();
  if (!syntax.quote && text.size() == 2 && text.back() == 'N') return scratch;
  for (std::size_t i = 0; i < text.size(); ++i) {
    char byte = text[i];
    if (i + 1 < text.size() && (byte == syntax.escape || (quoted && byte == syntax.quote))) {
      if (!syntax.quote) {
        byte = DumpedByte(text[++i]);
      } else if (text[i + 1] == syntax.quote || text[i + 1] == syntax.escape) {
        byte = text[++i];
      }
    }
    scratch += byte;
  }
  return scratch;
}

CsvScanner::Outcome CsvScanner::Next() {
  const char* at = rest_.data();
  const char* const end = at + rest_.size();
  const CsvSyntax syntax = syntax_;
  bool may_span_lines = syntax.escape.has_value();
  FieldEnds ends(at, end, syntax.delimiter);
  for (count_ = 0;; ++at) {
    if (count_ == cells_.size()) [[unlikely]] {
      if (count_ == kMostInputColumns) return Outcome::kTooManyFields;
      cells_.emplace_back();
    }
    CsvCell& cell = cells_[count_++];
    if (const char* first = SkipPadding(at, end, syntax.delimiter);
        first != end && *first == syntax.quote) {
      at = first + 1;
      may_span_lines = true;
      if (const Outcome fault = TakeQuoted(at, cell); fault != Outcome::kRecord) return fault;
    } else if (syntax.escape) [[unlikely]] {
      TakeEscaped(at, cell);
    } else {
      const char* const begin = std::exchange(at, ends.From(at));
      cell = {.text = {begin, at}};
    }
    if (at == end || *at != syntax.delimiter) break;
  }
  lines_ += 1 + (may_span_lines ? CountLineEnds({rest_.data(), at}) : 0);
  if (at != end && *at == '\r') ++at;
  if (at != end && *at == '\n') ++at;
  rest_ = {at, end};
  return Outcome::kRecord;
}

CsvScanner::Outcome CsvScanner::TakeQuoted(const char*& at, CsvCell& cell) const {
  const char* const end = rest_.data() + rest_.size();
  const std::string_view text(at, end);
  cell = {.quoted = true};
  const std::size_t closing = FindClosingQuote(text, 0, syntax_, cell.escaped);
  cell.text = text.substr(0, closing);
  if (closing == kNowhere) return Outcome::kUnclosedQuote;
  at = SkipPadding(at + closing + 1, end, syntax_.delimiter);
  return at == end || EndsField(*at, syntax_.delimiter) ? Outcome::kRecord
                                                        : Outcome::kTextAfterQuote;
}

void CsvScanner::TakeEscaped(const char*& at, CsvCell& cell) const {
  const char* const begin = at;
  const char* const end = rest_.data() + rest_.size();
  bool escaped = false;
  for (; at != end && !EndsField(*at, syntax_.delimiter); ++at) {
    // Outside its quotes Spark escapes nothing, and pandas escapes a quote.
    if (*at == syntax_.escape && at + 1 != end && (!syntax_.quote || at[1] == syntax_.quote)) {
      escaped = true;
      ++at;
    }
  }
  cell = {.text = {begin, at}, .quoted = !syntax_.quote && at == begin, .escaped = escaped};
}

bool IsBlank(std::span<const CsvCell> cells) {
  return std::ranges::all_of(cells, [](const CsvCell& cell) { return Trim(cell.text).empty(); });
}

std::size_t WholeRecordBytes(std::string_view text, const CsvSyntax& syntax) {
  // An LF may follow.
  if (text.ends_with('\r')) text.remove_suffix(1);
  if (!syntax.quote && syntax.escape) return WholeDumpedBytes(text, *syntax.escape);
  std::size_t whole = 0;
  for (std::size_t at = 0;;) {
    const std::size_t quote = syntax.quote ? text.find(*syntax.quote, at) : kNowhere;
    for (std::size_t end = std::min(quote, text.size()); end > at; --end) {
      if (text[end - 1] == '\n' || text[end - 1] == '\r') {
        whole = end;
        break;
      }
    }
    if (quote == kNowhere) return whole;
    bool escaped = false;
    at = OpensField(text, quote, syntax.delimiter)
             ? FindClosingQuote(text, quote + 1, syntax, escaped)
             : quote;
    if (at == kNowhere) return whole;
    ++at;
  }
}

std::int64_t CountLineEnds(std::string_view text) {
  std::int64_t count = 0;
  for (auto at = text.find('\n'); at != kNowhere; at = text.find('\n', at + 1)) ++count;
  for (auto at = text.find('\r'); at != kNowhere; at = text.find('\r', at + 1)) {
    if (at + 1 == text.size() || text[at + 1] != '\n') ++count;
  }
  return count;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line(
      text.data(), FieldEnds(text.data(), text.data() + text.size(), '\n').From(text.data()));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

Failure BadCsv(std::string_view name, std::int64_t line, std::string message, std::string hint) {
  return Failure({.code = ErrorCode::kBadInput,
                  .message = std::move(message),
                  .at = fmt::format("{}, line {}", name, line),
                  .hint = std::move(hint)});
}

Failure BadCsvRecord(std::string_view name, std::int64_t line, const CsvScanner& scanner,
                     CsvScanner::Outcome outcome) {
  if (outcome == CsvScanner::Outcome::kTooManyFields) {
    return BadCsv(name, line, "the row has more than " + Count(kMostInputColumns, "field"),
                  "check --delimiter, and that each row has a line of its own");
  }
  const std::string_view text = scanner.cells().back().text;
  line += CountLineEnds({scanner.rest().data(), text.data()});
  const std::string field = fmt::format("field {}, {},", scanner.cells().size(), Quote(text));
  const std::string hint =
      text.ends_with('\\') || text.contains("\\\"")
          ? R"(pass --escape '\' if a backslash escapes a quote, as Spark writes, else --escape none)"
          : "pass --quote none if quotes are ordinary text";
  if (outcome == CsvScanner::Outcome::kUnclosedQuote) {
    return BadCsv(name, line, fmt::format("the quote that opens {} is never closed", field),
                  "see whether the file is cut off; " + hint);
  }
  return BadCsv(name, line, field + " has text after its closing quote, or lacks that quote",
                hint + "; or check --delimiter");
}

Failure NotUtf8(std::string_view name, std::int64_t line, std::string_view text) {
  return BadCsv(name, line, Quote(text) + " is not UTF-8",
                "pass --encoding with the file's character set, such as WINDOWS-1252 or GBK");
}

}  // namespace skep
