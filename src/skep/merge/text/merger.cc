#include "skep/merge/text/merger.h"

#include <optional>
#include <utility>

#include "skep/base/shared_work.h"
#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/format/text/line_format.h"
#include "skep/format/text/line_reader.h"
#include "skep/merge/text/gzip_parts.h"
#include "skep/merge/text/header.h"
#include "skep/merge/text/lines.h"
#include "skep/merge/text/merge.h"
#include "skep/merge/text/survey.h"

namespace skep {
namespace {

class TextMerger final : public FormatMerger {
 public:
  // `framing` is nothing if the files have no headers.
  TextMerger(Store& store, MergeOptions options, std::optional<Compression> wanted, bool is_defined,
             std::optional<LineFraming> framing)
      : store_(store),
        options_(std::move(options)),
        wanted_(wanted),
        is_defined_(is_defined),
        headed_(framing) {}

  Result<FileSurvey> Survey(const MergeInput& file) const override {
    SKEP_ASSIGN(FileSurvey survey, SurveyText(store_, file, wanted_, is_defined_));
    if (!headed_) return survey;
    SKEP_ASSIGN(const std::string header, HeaderOf(file));
    if (!header.empty() && (headed_->Skips(header) || Trim(header).empty()))
      return Fail(ErrorCode::kRefused,
                  file.path + " has a blank line or a comment before its header");
    survey.group["header"] = header.substr(0, header.find_first_of("\r\n"));
    survey.group["line end"] = header.ends_with("\r\n") ? "CRLF" : "LF";
    survey.heading = {};
    return survey;
  }

  Result<std::int64_t> Merge(std::span<const MergeInput> inputs, ByteSink& output, ThreadPool& pool,
                             const MergeWatcher& watch) const override {
    TextMergeSettings settings{
        .compression = wanted_.value_or(CompressionOfName(inputs.front().path)),
        .method = options_.method,
        .memory_bytes = options_.memory_bytes};
    if (headed_) {
      SKEP_ASSIGN(settings.header, HeaderOf(inputs.front()));
    }
    return Catching("cannot merge text",
                    [&] { return MergeText(store_, settings, inputs, output, pool, watch); });
  }

  Result<std::int64_t> CountRows(std::unique_ptr<InputFile> file, const std::string& name,
                                 ThreadPool& pool) const override {
    constexpr std::int64_t kPartBytes = 4 * kMiB;
    if (CompressionOfName(name) == Compression::kGzip) {
      SKEP_ASSIGN(const auto lines, CountGzipLinesInParts(*file, kPartBytes, pool));
      if (lines) return WithoutHeader(*lines);
    }
    SKEP_ASSIGN(const LineTally tally, TallyLines(*ReadText(std::move(file), name)));
    return WithoutHeader(tally.lines());
  }

  Result<Digest> ReadDigest(std::unique_ptr<InputFile> file,
                            const std::string& name) const override {
    return Catching("cannot read " + name, [&]() -> Result<Digest> {
      TextLineReader lines(ReadText(std::move(file), name), name);
      Digest digest{.columns = {SequenceHash()}};
      if (headed_) SKEP_TRY(lines.Next());
      while (true) {
        SKEP_ASSIGN(const auto line, lines.Next());
        if (!line) return digest;
        ++digest.rows;
        digest.columns[0].Add(*line);
      }
    });
  }

 private:
  Result<std::string> HeaderOf(const MergeInput& input) const {
    SKEP_ASSIGN(auto file, store_.OpenListed(input.path, input.identity));
    return ReadHeader(std::move(file), input.path);
  }

  std::int64_t WithoutHeader(std::int64_t lines) const {
    return headed_ && lines > 0 ? lines - 1 : lines;
  }

  Store& store_;
  const MergeOptions options_;
  const std::optional<Compression> wanted_;
  const bool is_defined_;
  const std::optional<LineFraming> headed_;
};

}  // namespace

Result<std::unique_ptr<FormatMerger>> MakeTextMerger(Store& store, const TableDefinition& table,
                                                     const MergeOptions& options) {
  std::optional<Compression> wanted;
  if (!options.codec.empty()) {
    SKEP_ASSIGN(wanted, ParseCompression(options.codec));
  }
  SKEP_ASSIGN(const LineFraming framing, LineFraming::Of(table));
  SKEP_ASSIGN(const bool has_headers, HasHeaders(table, options.header));
  return std::make_unique<TextMerger>(store, options, wanted, !table.columns.empty(),
                                      has_headers ? std::optional(framing) : std::nullopt);
}

}  // namespace skep
