#include "skep/query/functions/logic/may_fail.h"

#include <algorithm>

#include "skep/query/engine/engine.h"

namespace skep::query {
namespace {

constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyz_0123456789";

// As Translation::FreshName makes them.
bool IsColumnName(std::string_view word) {
  return word.size() > 1 && word[0] == 'c' &&
         word.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

bool NamesFallibleFunction(std::string_view word) {
  return word.starts_with(kKernelPrefix) || word == "add" || word == "subtract" ||
         word == "multiply" || word == "abs";
}

}  // namespace

bool MayFail(std::string_view sql) {
  int depth = 0;  // Of parentheses, from those of the outermost call that can fail.
  while (!sql.empty()) {
    const std::string_view word = sql.substr(0, sql.find_first_not_of(kNameCharacters));
    if (word == "error" || (depth > 0 && IsColumnName(word))) return true;
    sql.remove_prefix(word.size());
    if (sql.empty()) break;
    const char mark = sql.front();
    if (mark == '(' && (depth > 0 || NamesFallibleFunction(word) || sql.starts_with("(- ")))
      ++depth;
    if (mark == ')' && depth > 0) --depth;
    const std::size_t last = mark == '\'' || mark == '"' ? sql.find(mark, 1) : 0;
    sql.remove_prefix(std::min(last, sql.size() - 1) + 1);
  }
  return false;
}

}  // namespace skep::query
