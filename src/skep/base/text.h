#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skep {

// These three know ASCII only, as Hive's identifiers do.
std::string ToLower(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);
std::string_view Trim(std::string_view text);

// The pieces between separators, empty ones included. They point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);
// The trimmed items of all these lists.
std::vector<std::string> SplitAtCommas(const std::vector<std::string>& lists);
std::string Join(std::span<const std::string> pieces, std::string_view separator);

// A whole decimal number with nothing around it.
std::optional<std::int64_t> ParseInteger(std::string_view text);

// A user's text for a message: in double quotes, cut to a readable length, with control
// characters and invalid UTF-8 escaped.
std::string Quote(std::string_view text);

// A user's text as one word of a command that a hint suggests.
std::string ShellWord(std::string_view text);

// "1 file", "1,200 files".
std::string Count(std::int64_t number, std::string_view noun);

// `did you mean "x"?` for the candidate nearest to a misspelt name; empty if none is near.
std::string DidYouMean(std::string_view name, std::span<const std::string> candidates);

}  // namespace skep
