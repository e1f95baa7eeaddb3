#include "skep/format/text/csv_parsers.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/rows/utf8.h"

namespace skep {
namespace {

class OpenCsvParser final : public LineParser {
 public:
  OpenCsvParser(const CsvTableDialect& dialect, const Type& row, const TimeParser& times)
      : LineParser(row, times, /*wants_nanoseconds=*/false), dialect_(dialect) {}

  Result<void> Parse(std::string_view line) override {
    std::vector<ColumnBuilder>& columns = rows().children();
    const std::vector<std::string> fields = Cut(line);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      BeginColumn(i);
      if (i < fields.size()) {
        AppendLikeHive(fields[i], columns[i]);
      } else {
        columns[i].AppendNull();
      }
    }
    if (fields.size() > columns.size() && !fields[columns.size()].empty())
      NoteLoss(fields[columns.size()], "follows the last field, and would be left out");
    rows().AppendNested();
    return {};
  }

 private:
  // A quote stays in the value if it is next to no separator and no end of the line, and has three
  // of Java's characters before it.
  bool IsInnerQuote(std::string_view line, std::size_t at) const {
    std::size_t units = 0;
    for (std::size_t i = 0; i < at && units < 3; ++i) {
      if (!ContinuesCharacter(line[i]))
        units += static_cast<unsigned char>(line[i]) >= 0xF0 ? 2 : 1;
    }
    const char separator = dialect_.separator.front();
    return units >= 3 && at + 1 < line.size() && line[at - 1] != separator &&
           line[at + 1] != separator;
  }

  std::vector<std::string> Cut(std::string_view line) {
    if (line.empty()) return {};
    std::vector<std::string> fields(1);
    bool is_quoted = false;
    bool has_begun = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      std::string& field = fields.back();
      const auto precedes = [&](char next) {
        return (is_quoted || has_begun) && line.substr(i + 1).starts_with(next);
      };
      if (line[i] == dialect_.escape) {
        if (precedes(dialect_.quote) || precedes(dialect_.escape)) field += line[++i];
      } else if (line[i] == dialect_.quote && precedes(dialect_.quote)) {
        field += line[++i];
        has_begun = !has_begun;
      } else if (line[i] == dialect_.quote) {
        if (IsInnerQuote(line, i))
          field = field.empty() || !Trim(field).empty() ? field + line[i] : "";
        is_quoted = !is_quoted;
        has_begun = !has_begun;
      } else if (line[i] == dialect_.separator.front() && !is_quoted) {
        fields.emplace_back();
        has_begun = false;
      } else {
        field += line[i];
        has_begun = true;
      }
    }
    if (is_quoted) {
      BeginColumn(std::min(fields.size(), rows().children().size()) - 1);
      NoteLoss(fields.back(), "has a quote that stays open, and would be left out");
      fields.pop_back();
    }
    return fields;
  }

  const CsvTableDialect& dialect_;
};

class SparkCsvParser final : public LineParser {
 public:
  SparkCsvParser(const CsvTableDialect& dialect, const Type& row, const TimeParser& times)
      : LineParser(row, times, /*wants_nanoseconds=*/false), dialect_(dialect) {}

  Result<void> Parse(std::string_view line) override {
    std::vector<ColumnBuilder>& columns = rows().children();
    std::size_t count = 0;
    for (std::optional<std::string_view> rest = line; rest; ++count) {
      const bool is_quoted = rest->starts_with(dialect_.quote);
      if (!TakeField(rest)) {
        return Fail(ErrorCode::kBadInput, Quote(line) + " has a quote out of place",
                    "Spark would garble it; check the table's options quote and escape");
      }
      if (count < columns.size()) {
        BeginColumn(count);
        SKEP_TRY(Append(is_quoted, columns[count]));
      } else if (!field_.empty()) {
        NoteLoss(field_, "follows the last field, and would be left out");
      }
    }
    if (count != columns.size() && dialect_.needs_all_fields) {
      return Fail(ErrorCode::kBadInput,
                  fmt::format("{} has {} where the table has {}", Quote(line),
                              Count(static_cast<std::int64_t>(count), "field"), columns.size()),
                  "the table's mode has Spark drop it or fail; mend the line");
    }
    for (; count < columns.size(); ++count) columns[count].AppendNull();
    rows().AppendNested();
    return {};
  }

 private:
  // Moves it to `field_`, and leaves nothing after the last. False if its quotes are not in order.
  bool TakeField(std::optional<std::string_view>& rest) {
    std::string_view text = *rest;
    std::size_t end = 0;
    if (text.starts_with(dialect_.quote)) {
      field_.clear();
      for (end = 1; end < text.size(); field_ += text[end++]) {
        const std::string_view next = text.substr(end + 1);
        if (text[end] == dialect_.escape &&
            (next.starts_with(dialect_.quote) || next.starts_with(dialect_.escape))) {
          ++end;
        } else if (text[end] == dialect_.quote) {
          break;
        }
      }
      if (++end > text.size()) return false;
    } else {
      end = std::min(text.find(dialect_.separator), text.size());
      field_ = text.substr(0, end);
    }
    text.remove_prefix(end);
    rest = text.starts_with(dialect_.separator)
               ? std::optional(text.substr(dialect_.separator.size()))
               : std::nullopt;
    return rest || text.empty();
  }

  Result<void> Append(bool is_quoted, ColumnBuilder& column) {
    if (field_ == dialect_.null || (field_.empty() && !is_quoted)) {
      column.AppendNull();
      return {};
    }
    const TypeKind kind = column.type().kind;
    if (kind == TypeKind::kBinary) return Misfit(field_);
    if ((kind == TypeKind::kFloat || kind == TypeKind::kDouble) &&
        (field_ == "Inf" || field_ == "-Inf"))
      field_ += "inity";
    return AppendLikeSpark(field_, column);
  }

  const CsvTableDialect& dialect_;
  std::string field_;
};

}  // namespace

std::unique_ptr<LineParser> MakeOpenCsvParser(const CsvTableDialect& dialect, const Type& row,
                                              const TimeParser& times) {
  return std::make_unique<OpenCsvParser>(dialect, row, times);
}

std::unique_ptr<LineParser> MakeSparkCsvParser(const CsvTableDialect& dialect, const Type& row,
                                               const TimeParser& times) {
  return std::make_unique<SparkCsvParser>(dialect, row, times);
}

}  // namespace skep
