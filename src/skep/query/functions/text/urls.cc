#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "skep/base/text.h"
#include "skep/query/functions/regex/java_regex.h"
#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/encodings.h"
#include "skep/query/functions/text/java_uri.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

Result<Expr> UrlEncode(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kString, BuildingText([](Row in, std::string& text) {
                     for (const char c : in[0].Text()) {
                       if (static_cast<unsigned char>(c) < 0x80 &&
                           (u_isalnum(c) || std::string_view(" .-*_").contains(c))) {
                         text += c == ' ' ? '+' : c;
                       } else {
                         AppendHexBytes({&c, 1}, kUpperHexDigits, text += '%');
                       }
                     }
                   }));
}

// What follows a %. Java reads it as any number, which may have a sign.
std::optional<char> TakeEscapedByte(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  const char32_t first = TakeCharacter(text);
  if (text.empty()) return std::nullopt;
  const char32_t second = TakeCharacter(text);
  const int low = u_digit(second, 16);
  const int high = first == '+' || (first == '-' && low == 0) ? 0 : u_digit(first, 16);
  if (high < 0 || low < 0 || std::max(first, second) > 0xFFFF) return std::nullopt;
  return static_cast<char>(high * 16 + low);
}

// With U+FFFD for each malformed sequence. To Java, an encoded surrogate is a single one.
void AppendMended(std::string_view bytes, std::string& to) {
  const auto* const data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t start = at;
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(data, at, bytes.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    while (data[start] == 0xED && at < std::min(start + 3, bytes.size()) && IsTrailByte(bytes[at]))
      ++at;
    AppendCharacter(character, to);
  }
}

Result<Expr> UrlDecode(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(
      call, Kind::kString,
      [is_try = call.name.starts_with("try_"), bytes = std::string(), text = std::string()](
          Row in, Slot out) mutable {
        bytes.clear();
        for (std::string_view rest = in[0].Text(); !rest.empty();) {
          std::optional<char> byte = rest[0] == '+' ? ' ' : rest[0];
          rest.remove_prefix(1);
          if (byte == '%') byte = TakeEscapedByte(rest);
          if (!byte && is_try) return out.SetNull();
          if (!byte)
            return out.Fail(
                Quote(in[0].Text()) +
                " has a % without two hexadecimal digits; try_url_decode gives NULL for it");
          bytes += *byte;
        }
        text.clear();
        AppendMended(bytes, text);
        out.SetText(text);
      });
}

JavaUri::Part PartNamed(std::string_view name, const JavaUri& uri) {
  if (name == "HOST") return uri.host;
  if (name == "PATH") return uri.path;
  if (name == "QUERY") return uri.query;
  if (name == "REF") return uri.fragment;
  if (name == "PROTOCOL") return uri.scheme;
  if (name == "FILE") return uri.file;
  if (name == "AUTHORITY") return uri.authority;
  return name == "USERINFO" ? uri.user : std::nullopt;
}

struct UrlPartReader {
  void operator()(Row in, Slot out) {
    const bool has_key = in.size() > 2;
    if (has_key && in[1].Text() != "QUERY") return out.SetNull();
    const auto uri = JavaUri::Parse(in[0].Text());
    if (!uri)
      return out.Invalid(
          [&] { return "a value is no valid URL; try_parse_url gives NULL for it"; });
    const JavaUri::Part part = PartNamed(in[1].Text(), *uri);
    if (!part) return out.SetNull();
    if (has_key) return SetParameter(*part, in[2].Text(), out);
    out.SetText(*part);
  }

  // Spark takes the key for a regular expression.
  void SetParameter(std::string_view query, std::string_view key, Slot out) {
    const JavaRegex* const regex =
        regexes.Find(pattern.assign("(&|^)").append(key).append("=([^&]*)"), out);
    if (regex == nullptr) return;
    RegexMatcher matcher(*regex, query, out);
    if (matcher.Next() && matcher.CheckGroup(2) && matcher.has_group(2))
      return out.SetText(matcher.group(2));
    out.SetNull();
  }

  RegexCache regexes;
  std::string pattern;
};

Result<Expr> ParseUrl(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  call.is_lenient |= call.name.starts_with("try_");
  return RunByName(call, Kind::kString, UrlPartReader());
}

}  // namespace

std::vector<Function> UrlFunctions() {
  return {
      {"url_encode", 1, 1, UrlEncode},
      {"url_decode|try_url_decode", 1, 1, UrlDecode},
      {"parse_url|try_parse_url", 2, 3, ParseUrl},
  };
}

}  // namespace skep::query
