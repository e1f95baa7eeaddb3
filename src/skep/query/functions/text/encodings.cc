// Functions between text and bytes.

#include "skep/query/functions/text/encodings.h"

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>

#include "skep/base/text.h"
#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

Result<Expr> Hex(Call& call) {
  if (call.type(0).is_numeric()) {
    SKEP_TRY(call.Take({Kind::kBigInt}));
    return RunByName(call, Kind::kString, BuildingText([](Row in, std::string& text) {
                       fmt::format_to(std::back_inserter(text), "{:X}",
                                      static_cast<std::uint64_t>(in[0].Integer()));
                     }));
  }
  SKEP_TRY(TakeTextOrBinary(call, 0));
  return RunByName(call, Kind::kString, BuildingText([](Row in, std::string& text) {
                     AppendHexBytes(in[0].Text(), kUpperHexDigits, text);
                   }));
}

Result<Expr> Base64(Call& call) {
  SKEP_TRY(TakeBytes(call, 0));
  return RunByName(
      call, Kind::kString, BuildingText([](Row in, std::string& text) {
        constexpr std::size_t kLineBytes = 57;  // Spark writes MIME's lines of 76 characters.
        std::array<unsigned char, 77> line{};
        for (std::size_t at = 0; at < in[0].Text().size(); at += kLineBytes) {
          const std::string_view bytes = in[0].Text().substr(at, kLineBytes);
          const int size = EVP_EncodeBlock(
              line.data(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
          text.append(at > 0 ? "\r\n" : "")
              .append(reinterpret_cast<const char*>(line.data()), size);
        }
      }));
}

// An odd number of digits has a 0 before it.
bool ReadHex(std::string_view text, std::string& bytes) {
  int byte = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const int digit = HexDigitValue(text[i]);
    if (digit < 0) return false;
    byte = byte * 16 + digit;
    if ((text.size() - i) % 2 == 1) bytes += static_cast<char>(std::exchange(byte, 0));
  }
  return true;
}

int Base64Value(char32_t c) {
  if (c >= 'A' && c <= 'Z') return c - 'A';
  if (c >= 'a' && c <= 'z') return c - 'a' + 26;
  if (c >= '0' && c <= '9') return c - '0' + 52;
  if (c == '+') return 62;
  return c == '/' ? 63 : -1;
}

// As Java's decoder for MIME: it passes over foreign characters, but is strict about the end.
bool ReadMimeBase64(std::string_view text, std::string& bytes) {
  const std::string_view body = text.substr(0, text.find('='));
  std::uint32_t bits = 0;
  int waiting = 0;
  for (const char c : body) {
    const int value = Base64Value(c);
    if (value < 0) continue;
    bits = bits << 6 | value;
    if ((waiting += 6) >= 8) bytes += static_cast<char>(bits >> (waiting -= 8));
  }
  const std::string_view end = text.substr(body.size());
  if (waiting == 6) return false;
  if (end.empty()) return true;
  return waiting != 0 && end.starts_with(waiting == 4 ? "==" : "=") &&
         std::ranges::none_of(end, [](char c) { return Base64Value(c) >= 0; });
}

// The only foreign characters are spaces before the padding, of which it has no more than it needs.
bool ReadStrictBase64(std::string_view text, std::string& bytes) {
  if (text.find_first_not_of('=', text.find('=')) != std::string_view::npos) return false;
  std::size_t length = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const char32_t c = TakeCharacter(rest);
    if (u_isWhitespace(c)) continue;
    if (c != '=' && Base64Value(c) < 0) return false;
    ++length;
  }
  return ReadMimeBase64(text, bytes) &&
         (!text.contains('=') || length == (bytes.size() + 2) / 3 * 4);
}

// Text that `read` does not take is an error that names `format`, or without that NULL.
Kernel ReadingBytes(bool (*read)(std::string_view, std::string&), std::string_view format) {
  return [read, format, bytes = std::string()](Row in, Slot out) mutable {
    bytes.clear();
    if (read(in[0].Text(), bytes)) return out.SetText(bytes);
    if (format.empty()) return out.SetNull();
    out.Fail(
        fmt::format("{} is not {}; try_to_binary gives NULL for it", Quote(in[0].Text()), format));
  };
}

Result<Expr> Unhex(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kBinary, ReadingBytes(ReadHex, ""));
}

Result<Expr> Unbase64(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kBinary, ReadingBytes(ReadMimeBase64, "Base64"));
}

Result<Expr> ToBinary(Call& call) {
  const bool is_try = call.name.starts_with("try_");
  call.Default(1, Expr::String("hex"));
  SKEP_TRY(call.Take({Kind::kString}));
  SKEP_ASSIGN(const auto given, call.ConstantText(1));
  const std::string format = ToLower(given.value_or(""));
  call.args.resize(1);
  if (format == "utf-8" || format == "utf8") return call.Sql(Kind::kBinary, "encode({0})");
  if (format == "hex")
    return call.Run(Kind::kBinary, ReadingBytes(ReadHex, is_try ? "" : "hexadecimal"));
  if (format == "base64")
    return call.Run(Kind::kBinary, ReadingBytes(ReadStrictBase64, is_try ? "" : "Base64"));
  if (given && !is_try) return Refuse("the format must be 'hex', 'base64' or 'utf-8'");
  return Expr::Null(Kind::kBinary);
}

// By ICU's names for what Java writes and reads.
struct JavaCharset {
  const char* name;
  const char* written = name;
  const char* read = name;
};

constexpr std::array<JavaCharset, 7> kJavaCharsets = {{
    {"US-ASCII"},
    {"ISO-8859-1"},
    {"UTF-8"},
    {"UTF-16BE"},
    {"UTF-16LE"},
    {"UTF-16", "UTF-16,version=2", "UTF-16,version=2"},
    {"UTF-32", "UTF-32BE"},
}};

// False if `from` does not read the bytes, or `to` lacks a character.
bool ConvertCharset(std::string_view bytes, const char* from, const char* to, std::string& result) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer reader(ucnv_open(from, &status));
  const icu::LocalUConverterPointer writer(ucnv_open(to, &status));
  ucnv_setToUCallBack(reader.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  ucnv_setFromUCallBack(writer.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  result.resize(bytes.size() * 4 + 4);
  char* end = result.data();
  const char* source = bytes.data();
  ucnv_convertEx(writer.getAlias(), reader.getAlias(), &end, end + result.size(), &source,
                 source + bytes.size(), nullptr, nullptr, nullptr, nullptr, true, true, &status);
  result.resize(end - result.data());
  return U_SUCCESS(status);
}

Result<Expr> Recode(Call& call) {
  const bool encodes = call.name == "encode";
  const Kind result = encodes ? Kind::kBinary : Kind::kString;
  SKEP_TRY(encodes ? call.Take(0, Kind::kString) : TakeBytes(call, 0));
  SKEP_ASSIGN(const auto name, call.ConstantText(1));
  if (!name) return Expr::Null(result);
  const auto* const charset = std::ranges::find_if(
      kJavaCharsets, [&](const JavaCharset& known) { return EqualsIgnoreCase(known.name, *name); });
  if (charset == kJavaCharsets.end()) {
    return Refuse(fmt::format("Spark has no charset {}", Quote(*name)),
                  "use US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE, UTF-16 or UTF-32");
  }
  return call.Run(result, [encodes, charset, text = std::string()](Row in, Slot out) mutable {
    if (!ConvertCharset(in[0].Text(), encodes ? "UTF-8" : charset->read,
                        encodes ? charset->written : "UTF-8", text)) {
      return out.Fail(fmt::format("{} is not text in {}", Quote(in[0].Text()), charset->name));
    }
    if (CheckTextSize(std::ssize(text), out)) out.SetText(text);
  });
}

}  // namespace

void AppendHexBytes(std::string_view bytes, std::string_view digits, std::string& to) {
  for (const unsigned char byte : bytes) {
    to += digits[byte / 16];
    to += digits[byte % 16];
  }
}

std::vector<Function> EncodingFunctions() {
  return {
      {"hex", 1, 1, Hex},
      {"unhex", 1, 1, Unhex},
      {"base64", 1, 1, Base64},
      {"unbase64", 1, 1, Unbase64},
      {"to_binary|try_to_binary", 1, 2, ToBinary},
      {"encode|decode charset", 2, 2, Recode},
  };
}

}  // namespace skep::query
