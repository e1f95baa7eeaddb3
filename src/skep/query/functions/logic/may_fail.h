#pragma once

#include <cstddef>
#include <string_view>

// Spark evaluates operands in their order, and no further than it must. DuckDB promises that only
// within a CASE, by which it can neither join nor simplify. So only what may fail is put in one.
namespace skep::query {

// A guard repeats its operands, which doubles the text at each level of nesting. Past this length
// there is none, and a query may fail where Spark's would not.
inline constexpr std::size_t kLongestGuardedText = 1 << 16;

// Whether a translated expression raises errors, or hands a column to a kernel or to arithmetic
// that can overflow.
bool MayFail(std::string_view sql);

}  // namespace skep::query
