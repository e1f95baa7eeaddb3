#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "skep/format/text/dialect.h"
#include "skep/format/text/line_parser.h"

namespace skep {

// Reads lines as LazySimpleSerDe does.
class TextRowParser final : public LineParser {
 public:
  TextRowParser(const Type& row, const TextDialect& dialect, const TimeParser& times,
                bool wants_nanoseconds);

  // Never fails, whatever the line holds.
  Result<void> Parse(std::string_view line) override;

 private:
  // Removes what precedes the first separator that is not escaped, and the separator. If there is
  // none, it takes all and leaves nothing, as opposed to empty text.
  std::string_view TakePiece(std::optional<std::string_view>& rest, std::size_t level) const;
  std::string_view Unescape(std::string_view text);

  void ParseValue(std::optional<std::string_view> text, std::size_t level, ColumnBuilder& column);
  void ParseScalar(std::string_view text, ColumnBuilder& column);
  void ParseFields(std::string_view text, std::size_t level, ColumnBuilder& column);
  void ParseItems(std::string_view text, std::size_t level, ColumnBuilder& column);
  void ParseEntries(std::string_view text, std::size_t level, ColumnBuilder& column);

  const TextDialect& dialect_;
  const TimeParser& times_;
  // For each type of map. A key is tried here first, since a builder cannot take a value back.
  std::map<const Type*, ColumnBuilder> trial_keys_;
  std::string unescaped_;
};

}  // namespace skep
