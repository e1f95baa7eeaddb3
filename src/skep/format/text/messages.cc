#include "skep/format/text/messages.h"

#include <algorithm>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/csv/layout.h"
#include "skep/format/text/row_parser.h"
#include "skep/rows/utf8.h"

namespace skep {
namespace {

struct Decoder {
  Type row;
  TextDialect dialect;
  TimeParser times;
  bool wants_nanoseconds = false;

  Result<DecodedRows> operator()(MessageBlock& block) const {
    TextRowParser parser(row, dialect, times, wants_nanoseconds);
    for (std::size_t i = 0; i < block.messages.size(); ++i) {
      std::string_view line = block.Value(i);
      if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
      if (line.ends_with('\n')) line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
      if (const auto count = std::ranges::count(line, dialect.separators.front()) + 1;
          count != std::ssize(row.children)) {
        return block.Refuse(
            i, {.message = fmt::format("the record {} has {} where it should have {}", Quote(line),
                                       Count(count, "field"), row.children.size()),
                .hint = std::string(kFieldsHint)});
      }
      SKEP_TRY(parser.Parse(line));
      if (!parser.loss().empty()) return block.Refuse(i, {.message = parser.loss()});
    }
    return DecodedRows{.batch = arrow::RecordBatch::Make(ArrowSchema(row.children),
                                                         std::ssize(block.messages),
                                                         parser.rows().Finish()->child_data)};
  }
};

}  // namespace

Result<MessageDecoder> MakeTextMessageDecoder(std::vector<Field> fields, const ValueOptions& values,
                                              const CsvOptions& options) {
  Decoder decoder{.wants_nanoseconds = !values.truncate_times};
  SKEP_ASSIGN(decoder.dialect, TextDialect::Of({.columns = fields, .format = FileFormat::kText}));
  if (!options.delimiter.empty()) {
    SKEP_ASSIGN(decoder.dialect.separators.front(), ParseDelimiter(options.delimiter));
  }
  if (!values.null_text.empty()) decoder.dialect.null = values.null_text.front();
  // The row parser notices lost digits only in Hive's own spelling.
  ValueOptions truncating = values;
  if (values.time_format.empty()) truncating.truncate_times = true;
  SKEP_ASSIGN(decoder.times, TimeParser::Make(truncating));
  decoder.row = {.kind = TypeKind::kStruct, .children = std::move(fields)};
  return decoder;
}

}  // namespace skep
