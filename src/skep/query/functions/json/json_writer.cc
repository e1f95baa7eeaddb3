#include "skep/query/functions/json/json_writer.h"

#include <iterator>

#include <fmt/format.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "skep/query/functions/casts/number_text.h"

namespace skep::query {
namespace {

void WriteEscapedUnit(UChar32 unit, std::string& out) {
  constexpr std::string_view kBytes = "\b\t\n\f\r\"\\";
  constexpr std::string_view kLetters = "btnfr\"\\";
  if (unit < 0x80 && kBytes.contains(static_cast<char>(unit))) {
    (out += '\\') += kLetters[kBytes.find(static_cast<char>(unit))];
  } else {
    fmt::format_to(std::back_inserter(out), "\\u{:04X}", unit);
  }
}

void CopyJsonToken(JsonReader& reader, Surrogates surrogates, std::string& out) {
  using enum JsonReader::Token;
  switch (reader.token()) {
    case kBeginObject:
      out += '{';
      break;
    case kEndObject:
      out += '}';
      break;
    case kBeginArray:
      out += '[';
      break;
    case kEndArray:
      out += ']';
      break;
    case kName:
      WriteJsonString(reader.Name().value_or(""), surrogates, out);
      out += ':';
      break;
    case kString:
      WriteJsonString(reader.Text(), surrogates, out);
      break;
    case kInteger:
      out += reader.Number() == "-0" ? "0" : reader.Number();
      break;
    case kReal:
      WriteJsonReal(DoubleText(ParseDouble(reader.Number()).value_or(0)), out);
      break;
    case kTrue:
      out += "true";
      break;
    case kFalse:
      out += "false";
      break;
    case kNull:
      out += "null";
      break;
    case kEnd:
      reader.Fail();
  }
}

}  // namespace

void WriteJsonString(std::string_view text, Surrogates surrogates, std::string& out) {
  out += '"';
  std::size_t written = 0;
  for (std::size_t next = 0; next < text.size();) {
    const std::size_t at = next;
    UChar32 c = 0;
    U8_NEXT_UNSAFE(text, next, c);
    const bool is_escaped_unit =
        surrogates == Surrogates::kEscaped && (!U_IS_BMP(c) || U_IS_SURROGATE(c));
    if (c >= ' ' && c != '"' && c != '\\' && !is_escaped_unit) continue;
    out += text.substr(written, at - written);
    written = next;
    if (!U_IS_BMP(c)) WriteEscapedUnit(U16_LEAD(c), out);
    WriteEscapedUnit(U_IS_BMP(c) ? c : U16_TRAIL(c), out);
  }
  out.append(text.substr(written)) += '"';
}

void WriteJsonReal(std::string_view text, std::string& out) {
  const std::string_view quote = text.contains('.') ? "" : "\"";
  out.append(quote).append(text).append(quote);
}

void CopyJsonValue(JsonReader& reader, Surrogates surrogates, std::string& out) {
  using enum JsonReader::Token;
  int depth = 0;
  bool follows_value = false;
  do {
    const auto token = reader.token();
    const bool begins = token == kBeginObject || token == kBeginArray;
    const bool ends = token == kEndObject || token == kEndArray;
    if (follows_value && !ends) out += ',';
    CopyJsonToken(reader, surrogates, out);
    depth += begins ? 1 : ends ? -1 : 0;
    follows_value = !begins && token != kName;
  } while (depth > 0 && reader.Next());
  if (depth != 0) reader.Fail();
}

}  // namespace skep::query
