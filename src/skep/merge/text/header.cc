#include "skep/merge/text/header.h"

#include <utility>

#include <fmt/format.h>

#include "skep/base/units.h"
#include "skep/format/text/line_format.h"
#include "skep/merge/text/lines.h"
#include "skep/rows/column/text_window.h"
#include "skep/rows/utf8.h"

namespace skep {
namespace {

// It begins with a byte order mark of its own, so that one at the start of the first row stays.
// A last line without an end gets the header's.
class TextAfterHeader final : public ByteSource {
 public:
  TextAfterHeader(std::unique_ptr<InputFile> file, const std::string& name)
      : window_(ReadText(std::move(file), name)) {}

  Result<std::string> TakeHeader(const std::string& name) {
    SKEP_TRY(window_.Fill(4 * kKiB));
    if (window_.text().starts_with(kByteOrderMark)) window_.Drop(kByteOrderMark.size());
    if (window_.text().find_first_of("\r\n") == std::string_view::npos)
      SKEP_TRY(window_.Fill(kMiB));
    const std::size_t end = std::min(window_.text().find_first_of("\r\n"), window_.text().size());
    if (std::cmp_greater_equal(end, kMiB))
      return Fail(ErrorCode::kRefused, name + " has a header of more than 1 MiB");
    SKEP_TRY(window_.Fill(end + 2));
    if (window_.text().empty()) return "";
    if (window_.text().starts_with('{'))
      return Fail(ErrorCode::kRefused, name + " begins with a JSON object, which is no header");
    std::string header(window_.text().substr(0, end));
    line_end_ = window_.text().substr(end).starts_with("\r\n") ? "\r\n" : "\n";
    header += line_end_;
    window_.Drop(std::min(header.size(), window_.text().size()));
    return header;
  }

  Result<std::size_t> Read(std::span<char> into) override {
    if (added_.empty() && window_.text().empty()) {
      SKEP_TRY(window_.Fill(into.size()));
      if (window_.text().empty() && std::exchange(is_within_line_, false)) added_ = line_end_;
    }
    if (!added_.empty()) {
      const std::size_t count = added_.copy(into.data(), into.size());
      added_.remove_prefix(count);
      return count;
    }
    const std::size_t count = window_.text().copy(into.data(), into.size());
    window_.Drop(count);
    is_within_line_ = count > 0 && into[count - 1] != '\n' && into[count - 1] != '\r';
    return count;
  }

 private:
  TextWindow window_;
  std::string_view added_ = kByteOrderMark;
  std::string_view line_end_;
  bool is_within_line_ = false;
};

}  // namespace

Result<bool> HasHeaders(const TableDefinition& table, bool is_stated) {
  SKEP_ASSIGN(const LineFraming framing, LineFraming::Of(table));
  if (framing.header_lines == 0 && framing.footer_lines == 0) {
    const bool is_defined =
        !table.columns.empty() || !table.serde_properties.empty() || !table.properties.empty();
    return is_stated && !is_defined;
  }
  const bool has_one_header = framing.header_lines == 1 && framing.footer_lines == 0;
  if (has_one_header && (is_stated || SyntaxOf(table) == LineSyntax::kSparkCsv)) return true;
  return Fail(ErrorCode::kRefused,
              fmt::format("the table has skip.{}.line.count: Hive skips those lines in each file "
                          "and Spark does not, so merging would change the rows for one of them",
                          framing.footer_lines > 0 ? "footer" : "header"),
              has_one_header
                  ? "if no reader counts on those rows, pass --header, or set header=true"
                  : "copy the rows to a table without that property");
}

Result<void> CheckStatedHeaders(const TableDefinition& table) {
  SKEP_ASSIGN(const bool has_headers, HasHeaders(table, /*is_stated=*/true));
  if (has_headers && table.format == FileFormat::kText) return {};
  return Fail(ErrorCode::kUsage, "the table's readers skip no header, so every line is a row",
              "if its text files have one, set the property skip.header.line.count=1 first");
}

Result<std::string> ReadHeader(std::unique_ptr<InputFile> file, const std::string& name) {
  return TextAfterHeader(std::move(file), name).TakeHeader(name);
}

Result<std::unique_ptr<ByteSource>> ReadRows(std::unique_ptr<InputFile> file,
                                             const std::string& name, const std::string* header) {
  if (header == nullptr) return ReadText(std::move(file), name);
  auto rest = std::make_unique<TextAfterHeader>(std::move(file), name);
  SKEP_ASSIGN(const std::string own, rest->TakeHeader(name));
  if (own != *header)
    return Fail(ErrorCode::kConflict, name + " changed while it was being merged");
  return rest;
}

}  // namespace skep
