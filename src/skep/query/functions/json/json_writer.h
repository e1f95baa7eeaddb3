#pragma once

#include <string>
#include <string_view>

#include "skep/query/functions/json/json_reader.h"

// Appends JSON as Jackson writes it.
namespace skep::query {

// Where Jackson writes bytes, it escapes the characters beyond U+FFFF; where it writes Java's
// characters, it does not.
enum class Surrogates : bool { kPlain, kEscaped };

void WriteJsonString(std::string_view text, Surrogates surrogates, std::string& out);
// `text` is Java's for a DOUBLE or a FLOAT. NaN and the infinities are put in quotes.
void WriteJsonReal(std::string_view text, std::string& out);
// The value that the reader is at, without blanks and with each fraction printed as a DOUBLE.
// Leaves the reader at its last token, or failed.
void CopyJsonValue(JsonReader& reader, Surrogates surrogates, std::string& out);

}  // namespace skep::query
