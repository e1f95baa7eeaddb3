#include "skep/sql/script/set_statement.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/sql/settings.h"

namespace skep {
namespace {

bool IsLetterOrDigit(unsigned char c) { return std::isalnum(c) != 0; }

// Hive takes the rest of the statement as it is, quotes and all. But a value that runs into the
// next line may have lost its semicolon, and would swallow a statement. So it goes on only in
// quotes, in parentheses, or next to a comma.
Result<std::string_view> SettingValueAt(std::string_view rest) {
  const auto cannot = [](const char* why) { return Fail(ErrorCode::kBadInput, why); };
  int depth = 0;
  bool has_lines = false;
  std::size_t i = 0;
  for (; i < rest.size() && rest[i] != ';' && !rest.substr(i).starts_with(" --"); ++i) {
    const char c = rest[i];
    if ((c == '\'' || c == '"') && (i == 0 || !IsLetterOrDigit(rest[i - 1]))) {
      const std::size_t length = QuotedLength(rest.substr(i));
      if (length == std::string_view::npos) return cannot("a quote is never closed");
      i += length - 1;
      if (i + 1 < rest.size() && IsLetterOrDigit(rest[i + 1]))
        return cannot("a word follows its closing quote");
    } else if (c == '\n' || c == '\r') {
      if (depth <= 0 && !Trim(rest.substr(0, i)).ends_with(',') &&
          !Trim(rest.substr(i)).starts_with(','))
        break;
      has_lines = true;
    }
    depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0);
  }
  if (has_lines && depth > 0) return cannot("a parenthesis is never closed");
  return rest.substr(0, i);
}

}  // namespace

std::size_t QuotedLength(std::string_view text, bool is_raw) {
  const bool has_escapes = !is_raw && text.front() != '`';
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text.front()) return i + 1;
    if (text[i] == '\\' && has_escapes) ++i;
  }
  return std::string_view::npos;
}

bool IsSettingKey(std::string_view key) {
  for (const std::string_view scope : {"hiveconf:", "hivevar:", "env:", "system:"}) {
    if (!key.starts_with(scope)) continue;
    key.remove_prefix(scope.size());
    break;
  }
  return !key.empty() && std::ranges::all_of(key, [](char c) {
    return IsLetterOrDigit(c) || c == '.' || c == '_' || c == '-';
  });
}

Result<SetStatement> ParseSet(Lexer& lexer, Variables& variables) {
  SetStatement statement{.key = "spark.sql.session.timeZone"};
  const bool is_zone = lexer.Accept("TIME ZONE");
  if (!is_zone) {
    SKEP_ASSIGN(statement.key, variables.Expand(lexer.Bare("=;")));
  }
  if (!IsSettingKey(statement.key))
    return Fail(ErrorCode::kBadInput, "SET needs the name of a setting", "write SET key=value;");
  if (is_zone || lexer.Accept("=")) {
    const auto typed = SettingValueAt(lexer.rest());
    if (!typed) {
      return Fail(ErrorCode::kBadInput, fmt::format("cannot read the value of {}: {}",
                                                    statement.key, typed.error().message));
    }
    lexer.Advance(typed->size());
    SKEP_ASSIGN(statement.value, variables.Expand(Trim(*typed)));
    SKEP_TRY(ScriptSettings().Set(statement.key, *statement.value));
  }
  if (lexer.AtEnd() || lexer.At(";")) return statement;
  return Fail(ErrorCode::kBadInput,
              statement.value ? fmt::format(R"(expected ";" after the value of {})", statement.key)
                              : fmt::format(R"(expected "=" or ";" after SET {})", statement.key));
}

}  // namespace skep
