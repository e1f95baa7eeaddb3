#include "skep/write/key_template.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

// Removes and returns what comes before the next brace.
std::string_view TakeUntilBrace(std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find_first_of("{}"));
  text.remove_prefix(taken.size());
  return taken;
}

Failure Malformed(std::string_view text) {
  return Fail(ErrorCode::kUsage, fmt::format("--derive: {} is not a template", Quote(text)),
              "write each time as {FIELD:PATTERN}, as in --derive 'dt={ts:yyyy-MM-dd}'");
}

}  // namespace

Result<KeyTemplate> KeyTemplate::Parse(std::string_view text, bool has_record_times,
                                       std::size_t column_count, std::vector<Field>& fields) {
  KeyTemplate parsed;
  std::string_view rest = text;
  parsed.prefix_ = TakeUntilBrace(rest);
  while (TakeChar(rest, '{')) {
    const std::string_view part = TakeUntilBrace(rest);
    const std::size_t colon = part.find(':');
    const std::string_view name = Trim(part.substr(0, colon));
    if (!TakeChar(rest, '}') || colon == std::string_view::npos || name.empty())
      return Malformed(text);
    if (name == TimeSource::kRecordTime && !has_record_times) {
      return Fail(ErrorCode::kUsage,
                  "--derive: @timestamp is a Kafka record's time, and files have none",
                  "name a field of the input; write .@timestamp for one of that name");
    }
    SKEP_ASSIGN(TimePattern pattern, TimePattern::Compile(part.substr(colon + 1)));
    SKEP_ASSIGN(TimeSource source, TimeSource::Resolve(name, column_count, fields));
    parsed.parts_.emplace_back(std::move(source), std::move(pattern),
                               std::string(TakeUntilBrace(rest)));
  }
  if (!rest.empty() || parsed.parts_.empty()) return Malformed(text);
  return parsed;
}

std::string KeyTemplate::Example() const {
  const std::int64_t local = CivilTime{.year = 2001, .month = 2, .day = 3}.ToLocal();
  std::string text = prefix_;
  for (const Part& part : parts_) text += part.pattern.Format(local, 0) + part.suffix;
  return text;
}

Result<RowLabels> KeyTemplate::Fill(const TimeParser& times, const DecodedRows& rows,
                                    const RowChunk& chunk) const {
  RowLabels labels(rows.batch->num_rows(), prefix_);
  for (const Part& part : parts_) {
    SKEP_ASSIGN(const RowLabels formatted, part.source.Format(part.pattern, times, rows, chunk));
    labels.Append(formatted);
    labels.Append(RowLabels(rows.batch->num_rows(), part.suffix));
  }
  return labels;
}

}  // namespace skep
