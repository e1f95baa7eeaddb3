#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "skep/base/text.h"
#include "skep/format/compression/blocks.h"
#include "skep/format/text/line_format.h"
#include "skep/format/text/line_reader.h"
#include "skep/merge/borrowed_file.h"
#include "skep/merge/text/header.h"
#include "skep/merge/text/lines.h"
#include "skep/merge/text/merger.h"

// A row's body for sorting is its line, and its key is what the table's reader makes of that.
namespace skep {
namespace {

struct LineSortRules {
  std::shared_ptr<const LineFormat> format;
  std::vector<sorting::KeyColumn> keys;
  std::optional<Compression> wanted;
  bool has_headers = false;
};

// Of the column's last value, which is not NULL.
void AddLastValue(const ColumnBuilder& column, sorting::KeyWriter& key) {
  using short_bytes::Load;
  const std::string_view bytes = column.BytesAt(column.length() - 1);
  switch (column.type().kind) {
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kBinary:
      return key.Bytes(bytes);
    case TypeKind::kChar:
      return key.Padded(bytes);
    case TypeKind::kFloat:
      return key.Real(Load<float>(bytes.data()));
    case TypeKind::kDouble:
      return key.Real(Load<double>(bytes.data()));
    default: {
      __int128 number = (bytes.back() & 0x80) != 0 ? -1 : 0;
      std::memcpy(&number, bytes.data(), bytes.size());
      return key.Wide(number);
    }
  }
}

class LinesOfGroup final : public sorting::GroupRows {
 public:
  LinesOfGroup(const LineSortRules& rules, Compression compression, std::string header)
      : rules_(rules), compression_(compression), header_(std::move(header)) {}

  Result<void> Read(std::unique_ptr<InputFile> file, const std::string& name,
                    const sorting::BlockSink& sink) override {
    SKEP_ASSIGN(auto text,
                ReadRows(std::move(file), name, rules_.has_headers ? &header_ : nullptr));
    TextLineReader lines(std::move(text), name);
    for (bool has_more = true; has_more;) {
      const auto parser = rules_.format->NewParser(/*wants_nanoseconds=*/true);
      sorting::RowBlock block;
      while (block.bytes.size() < sorting::kBlockBytes && block.rows * Width() < kMiB) {
        SKEP_ASSIGN(const auto line, lines.Next());
        has_more = line.has_value();
        if (!has_more) break;
        if (const auto added = Add(*line, *parser, block); !added)
          return Fail(ErrorCode::kCorrupt, "cannot sort " + name + ": " + added.error().message);
      }
      SKEP_TRY(sink(std::move(block)));
    }
    return {};
  }

  Result<void> Write(const sorting::SortedOutput& output) override {
    BlockJoiner joiner(compression_, output.file);
    const auto write = [&](std::string_view text) -> Result<void> {
      SKEP_ASSIGN(const CompressedBlock block, CompressBlock(compression_, text));
      return joiner.Append(block);
    };
    if (!header_.empty()) SKEP_TRY(write(header_));
    const std::string_view line_end = header_.ends_with("\r\n") ? "\r\n" : "\n";
    const auto encode = [&](std::span<const sorting::Row> rows) -> Result<Part> {
      std::string text;
      for (const sorting::Row& row : rows) text.append(row.body()).append(line_end);
      SKEP_ASSIGN(CompressedBlock block, CompressBlock(compression_, text));
      return Part{std::move(block), text.starts_with(kByteOrderMark)};
    };
    SKEP_TRY(output.InParts(kGoodBlockBytes, kGoodBlockBytes, encode,
                            [&](const Part& part) -> Result<void> {
                              // Readers drop a mark at the start of the output, so a row that
                              // begins with one needs another.
                              if (part.starts_with_mark && joiner.bytes() == 0)
                                SKEP_TRY(write(kByteOrderMark));
                              return joiner.Append(part.block);
                            }));
    return joiner.Finish();
  }

 private:
  struct Part {
    CompressedBlock block;
    bool starts_with_mark = false;
  };

  std::int64_t Width() const { return 8 * std::ssize(rules_.format->row().children); }

  Result<void> Add(std::string_view line, LineParser& parser, sorting::RowBlock& block) const {
    if (rules_.format->MayContinue(line))
      return Fail(ErrorCode::kRefused, Quote(line) + " ends within a quote or an escape");
    const std::vector<ColumnBuilder>& columns = parser.rows().children();
    std::vector<std::int64_t> values;
    const auto count = [&](const sorting::KeyColumn& key) {
      return columns[key.index].length() - columns[key.index].null_count();
    };
    std::ranges::transform(rules_.keys, std::back_inserter(values), count);
    if (!rules_.format->framing().Skips(line)) SKEP_TRY(parser.Parse(line));
    sorting::KeyWriter key;
    for (const auto& [column, before] : std::views::zip(rules_.keys, values)) {
      key.AddColumn(column.descending, [&] {
        return count(column) > before ? AddLastValue(columns[column.index], key) : key.Null();
      });
    }
    block.Add(key.key(), line);
    return {};
  }

  const LineSortRules& rules_;
  const Compression compression_;
  const std::string header_;
};

class TextRows final : public sorting::RowFormat {
 public:
  explicit TextRows(LineSortRules rules) : rules_(std::move(rules)) {}

  Result<void> Admit(const MergeInput& /*file*/, MergeTraits& /*traits*/) const override {
    return {};
  }

  Result<std::unique_ptr<sorting::GroupRows>> Begin(InputFile& file,
                                                    const std::string& name) const override {
    std::string header;
    if (rules_.has_headers) {
      SKEP_ASSIGN(header, ReadHeader(std::make_unique<BorrowedFile>(file), name));
    }
    return std::make_unique<LinesOfGroup>(rules_, rules_.wanted.value_or(CompressionOfName(name)),
                                          std::move(header));
  }

 private:
  const LineSortRules rules_;
};

}  // namespace

Result<std::unique_ptr<sorting::RowFormat>> MakeTextRows(const TableDefinition& table,
                                                         const MergeOptions& options) {
  if (table.columns.empty()) {
    return Fail(ErrorCode::kRefused, "text cannot be sorted without the table's columns",
                "give the table by its name");
  }
  LineSortRules rules;
  SKEP_ASSIGN(rules.format, LineFormat::Of(table, TimeZone()));
  SKEP_ASSIGN(rules.has_headers, HasHeaders(table, options.header));
  std::vector<std::string> names;
  std::ranges::transform(table.columns, std::back_inserter(names), &Field::name);
  SKEP_ASSIGN(rules.keys, sorting::FindKeyColumns(names, table, options.order, "the table"));
  if (!options.codec.empty()) {
    SKEP_ASSIGN(rules.wanted, ParseCompression(options.codec));
  }
  return std::make_unique<TextRows>(std::move(rules));
}

}  // namespace skep
