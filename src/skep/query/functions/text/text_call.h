#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "skep/query/functions/call.h"
#include "skep/query/functions/table.h"

// What the functions of text, patterns and hashes share.
namespace skep::query {

// The parts of TextFunctions.
std::vector<Function> SliceFunctions();
std::vector<Function> AssemblyFunctions();
std::vector<Function> SearchFunctions();
std::vector<Function> LetterFunctions();
std::vector<Function> FormatFunctions();
std::vector<Function> EncodingFunctions();
std::vector<Function> UrlFunctions();
std::vector<Function> LikeFunctions();
std::vector<Function> RegexFunctions();
std::vector<Function> HashFunctions();

// Leaves a BINARY as it is, and takes anything else as a STRING.
Result<void> TakeTextOrBinary(Call& call, std::size_t i);
// For a function whose arguments Spark does not convert to STRING.
Result<void> TakeOnlyText(Call& call);
// For a function that expects a BINARY. A STRING stays, since a kernel reads both alike.
Result<void> TakeBytes(Call& call, std::size_t i);
// BINARY if all the arguments from that one on are, and otherwise STRING.
Kind CommonTextKind(const Call& call, std::size_t first = 0);

// For a kernel that depends on nothing but the function's name and its types.
Result<Expr> RunByName(const Call& call, SqlType result, Kernel kernel, bool takes_nulls = false);

// Fails `out` if Spark could not hold a value of so many bytes.
bool CheckTextSize(std::int64_t bytes, Slot out);

// A kernel of `build(in, text)`, which appends its result to an empty, reused buffer.
template <typename Build>
Kernel BuildingText(Build build) {
  return [build = std::move(build), text = std::string()](Row in, Slot out) mutable {
    text.clear();
    build(in, text);
    if (CheckTextSize(std::ssize(text), out)) out.SetText(text);
  };
}

}  // namespace skep::query
