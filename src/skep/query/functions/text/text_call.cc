#include "skep/query/functions/text/text_call.h"

namespace skep::query {

std::vector<Function> TextFunctions() {
  std::vector<Function> all;
  for (const auto part :
       {SliceFunctions, AssemblyFunctions, SearchFunctions, LetterFunctions, FormatFunctions,
        EncodingFunctions, UrlFunctions, LikeFunctions, RegexFunctions, HashFunctions}) {
    for (const Function& function : part()) all.push_back(function);
  }
  return all;
}

Result<void> TakeTextOrBinary(Call& call, std::size_t i) {
  return call.Take(i, call.type(i).kind == Kind::kBinary ? Kind::kBinary : Kind::kString);
}

Result<void> TakeOnlyText(Call& call) {
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call.type(i).kind != Kind::kString && call.type(i).kind != Kind::kNull)
      return call.WrongType(i, "string");
  }
  return call.Take({Kind::kString});
}

Result<void> TakeBytes(Call& call, std::size_t i) {
  return call.Take(i, call.type(i).kind == Kind::kString ? Kind::kString : Kind::kBinary);
}

Kind CommonTextKind(const Call& call, std::size_t first) {
  for (std::size_t i = first; i < call.size(); ++i) {
    if (call.type(i).kind != Kind::kBinary) return Kind::kString;
  }
  return Kind::kBinary;
}

Result<Expr> RunByName(const Call& call, SqlType result, Kernel kernel, bool takes_nulls) {
  return call.Run(std::move(result), std::move(kernel),
                  {.takes_nulls = takes_nulls, .identity = call.name});
}

bool CheckTextSize(std::int64_t bytes, Slot out) {
  if (bytes <= INT32_MAX) return true;
  out.Fail("the result would be longer than 2 GiB");
  return false;
}

}  // namespace skep::query
