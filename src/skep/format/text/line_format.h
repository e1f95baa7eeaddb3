#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "skep/format/text/csv_parsers.h"
#include "skep/format/text/dialect.h"
#include "skep/schema/serde.h"

namespace skep {

// Which lines of each of a table's files are rows.
struct LineFraming {
  // Fails with kRefused for a table whose rows are not lines, as Hadoop cuts them.
  static Result<LineFraming> Of(const TableDefinition& table);

  // Such a line is neither a row nor a header.
  bool Skips(std::string_view line) const;

  std::int64_t header_lines = 0;
  std::int64_t footer_lines = 0;
  bool skips_blank_lines = false;
  std::optional<char> comment;
};

// How the lines of a text table become rows. Safe to call from any thread.
class LineFormat {
 public:
  // Fails with kRefused for a SerDe or a setting that skep cannot honour. A table without columns
  // gets kLineColumn.
  static Result<std::shared_ptr<const LineFormat>> Of(const TableDefinition& table,
                                                      const TimeZone& zone);

  // A STRUCT of the columns.
  const Type& row() const { return row_; }
  const LineFraming& framing() const { return framing_; }
  // Whether other readers than the table's would take the next line for more of this row.
  bool MayContinue(std::string_view line) const;
  // It must not outlive this.
  std::unique_ptr<LineParser> NewParser(bool wants_nanoseconds) const;

 private:
  Result<void> ReadSettings(const TableDefinition& table);

  LineSyntax syntax_ = LineSyntax::kDelimited;
  Type row_;
  LineFraming framing_;
  TimeParser times_;
  TextDialect delimited_;
  CsvTableDialect csv_;
};

}  // namespace skep
