#pragma once

#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/rows/column/column_builder.h"

namespace skep {

// Turns the lines of a table's file into one batch of rows. What it is made from must outlive it.
class LineParser {
 public:
  // `row` is a STRUCT of the columns. `times` truncates; `wants_nanoseconds` makes that a loss.
  LineParser(const Type& row, const TimeParser& times, bool wants_nanoseconds)
      : wants_nanoseconds_(wants_nanoseconds), rows_(row, times) {}
  virtual ~LineParser() = default;

  // Adds one row. Fails with kBadInput, and no `at`, if skep cannot tell what the table's readers
  // make of the line. The parser is then of no further use.
  virtual Result<void> Parse(std::string_view line) = 0;

  // Describes the first text that the rows so far do not reflect. Empty if there is none.
  const std::string& loss() const { return loss_; }
  ColumnBuilder& rows() { return rows_; }

 protected:
  void BeginColumn(std::size_t index) { column_ = &rows_.type().children[index]; }
  // These are about the column that was begun.
  void NoteLoss(std::string_view text, std::string_view what_happens);
  Failure Misfit(std::string_view text) const;
  // Appends a scalar as Hive reads it, and notes any loss. False if that makes it NULL.
  bool AppendLikeHive(std::string_view text, ColumnBuilder& column);
  // The same for Spark's readers of JSON and CSV. Fails unless `text` is plainly of the type.
  Result<void> AppendLikeSpark(std::string_view text, ColumnBuilder& column);

 private:
  bool wants_nanoseconds_;
  ColumnBuilder rows_;
  const Field* column_ = nullptr;
  std::string loss_;
};

}  // namespace skep
