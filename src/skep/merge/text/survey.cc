#include "skep/merge/text/survey.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/format/file_traits.h"
#include "skep/format/text/line_reader.h"
#include "skep/merge/text/heading.h"
#include "skep/merge/text/lines.h"

namespace skep {
namespace {

constexpr std::size_t kStartBytes = 4 * kKiB;
constexpr std::size_t kLongestExtension = 12;

constexpr auto kForeignExtensions = std::to_array<std::string_view>(
    {".7z", ".avro", ".br", ".lzma", ".lzo", ".lzo_deflate", ".orc", ".parquet", ".rc", ".seq",
     ".tar", ".tgz", ".xls", ".xlsx", ".xml", ".xz", ".zip"});

struct Signature {
  std::string_view start;
  std::string_view kind;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"PK\x03\x04", "a ZIP archive"},
    {"\x1f\x8b", "gzip under another extension"},
    {"\x28\xb5\x2f\xfd", "zstd under another extension"},
    {"BZh91AY&SY", "bzip2 under another extension"},
    {"\x04\x22\x4d\x18", "an LZ4 frame"},
    {"\xff\xfe", "UTF-16"},
    {"\xfe\xff", "UTF-16"},
});

// Such as ".csv". Names like 000000_0 and FlumeData.1700000000 have none, and go with skep's own.
std::string_view InnerExtension(std::string_view path) {
  path.remove_suffix(ExtensionOf(CompressionOfName(path)).size());
  const std::size_t dot = path.rfind('.');
  const std::string_view extension = dot == std::string_view::npos ? "" : path.substr(dot);
  const bool is_word = extension.size() > 1 && extension.size() <= kLongestExtension &&
                       std::ranges::all_of(extension.substr(1), [](unsigned char byte) {
                         return std::isalpha(byte) != 0 || byte == '_';
                       });
  return is_word ? extension : ".txt";
}

Failure NotText(const MergeInput& file, std::string_view kind) {
  return Fail(
      ErrorCode::kRefused,
      fmt::format("{} seems to be {}, not lines of text that can be joined", file.path, kind));
}

// An array or an indented document is read file by file, so that two in one file would lose the
// second.
bool HoldsJsonLines(std::string_view start) {
  const std::size_t begin = start.find_first_not_of(" \t\r\n");
  if (begin != std::string_view::npos && start[begin] == '[') return false;
  const std::size_t end = start.find('\n', begin);
  return end == std::string_view::npos || start[start.find_last_not_of(" \t\r\n", end)] == '}';
}

}  // namespace

Result<FileSurvey> SurveyText(Store& store, const MergeInput& file,
                              std::optional<Compression> wanted, bool is_defined) {
  const Compression compression = CompressionOfName(file.path);
  const std::string_view inner = InnerExtension(file.path);
  const std::string kind = ToLower(inner);
  // Were a codec's extension kept as the inner one, readers would decompress a plain result.
  if (CompressionOfName(inner) != Compression::kNone ||
      std::ranges::any_of(kForeignExtensions, [&](std::string_view foreign) {
        return kind == foreign || file.path.ends_with(foreign);
      })) {
    return NotText(file, fmt::format("a {} file", kind));
  }
  FileSurvey survey;
  survey.extension = fmt::format("{}{}", inner, ExtensionOf(wanted.value_or(compression)));
  survey.group["extension"] = survey.extension;
  survey.other_codec = wanted && wanted != compression;

  const bool may_have_heading = kind == ".csv" || kind == ".tsv";
  // The start of a compressed file can cost as much as all of it.
  if (is_defined && compression != Compression::kNone && file.identity.size > 0 &&
      !may_have_heading && kind != ".json") {
    return survey;
  }
  SKEP_ASSIGN(auto opened, store.OpenListed(file.path, file.identity));
  SKEP_ASSIGN(const FileFormat format, DetectFormat(*opened, file.path));
  if (format != FileFormat::kText) return NotText(file, ToString(format));
  std::string buffer;
  SKEP_ASSIGN(std::string_view start,
              ReadMore(*ReadText(std::move(opened), file.path), kStartBytes, buffer));
  for (const Signature& signature : kSignatures) {
    if (start.starts_with(signature.start)) return NotText(file, signature.kind);
  }
  if (start.contains('\0')) return NotText(file, "binary or UTF-16");
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  if (kind == ".json" && !HoldsJsonLines(start)) return NotText(file, "one JSON document");
  if (kind != ".json") survey.heading = FindHeading(start, /*is_delimited=*/may_have_heading);
  // Some readers of CSV insist on one kind of line end in a file.
  if (may_have_heading) survey.group["line end"] = start.contains("\r\n") ? "CRLF" : "LF";
  return survey;
}

}  // namespace skep
