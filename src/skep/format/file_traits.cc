#include "skep/format/file_traits.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "skep/base/text.h"
#include "skep/format/compression/stream.h"
#include "skep/format/orc/library_input.h"
#include "skep/format/orc/local_micros.h"
#include "skep/format/parquet/codecs.h"
#include "skep/format/parquet/conventions.h"
#include "skep/format/parquet/reader_times.h"

namespace skep {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kParquetMagic = "PAR1";
constexpr std::string_view kOrcMagic = "ORC";
constexpr std::int64_t kEndBytes = 8;

// The beginnings of the formats that skep does not read, with their version bytes.
constexpr auto kOtherFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"RCF\x01\0"sv, "an RCFile"},
    {"RCF\x01\x01"sv, "an RCFile"},
    {"\x89LZO"sv, "compressed with LZO"},
    {"ARROW1\0"sv, "an Arrow file"},
});

Result<std::string> ReadBytes(InputFile& file, std::int64_t offset, std::int64_t size) {
  std::string bytes(size, '\0');
  if (size > 0) SKEP_TRY(file.ReadAt(offset, bytes));
  return bytes;
}

Result<std::string> ReadEnd(InputFile& file) {
  const std::int64_t size = std::min(file.size(), kEndBytes);
  return ReadBytes(file, file.size() - size, size);
}

Failure Damaged(const std::string& path, std::string_view format, std::string_view reason) {
  return Failure(Error{.code = ErrorCode::kCorrupt,
                       .message = fmt::format("cannot read the file as {}: {}", format, reason),
                       .at = path});
}

bool IsPortable(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& type = *column.logical_type();
  if (type.is_int()) return static_cast<const parquet::IntLogicalType&>(type).is_signed();
  if (type.is_none()) return column.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY;
  return type.is_string() || type.is_decimal() || type.is_date() || type.is_timestamp();
}

void NoteParquetColumns(const parquet::FileMetaData& footer, FileTraits& traits) {
  for (int i = 0; i < footer.num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *footer.schema()->Column(i);
    const parquet::LogicalType& type = *column.logical_type();
    const parquet::Type::type stored = column.physical_type();
    const std::string name = Quote(column.path()->ToDotString());
    if (!IsPortable(column)) {
      traits.obstacle = fmt::format("column {} has the Parquet type {}, which Hive lacks", name,
                                    type.is_none() ? TypeToString(stored) : type.ToString());
    }
    traits.integer_decimals |=
        type.is_decimal() && (stored == parquet::Type::INT32 || stored == parquet::Type::INT64);
    traits.has_int96 |= stored == parquet::Type::INT96;
  }
  traits.conventions.unshifted_times = traits.has_int96 && IsUnshifted(footer);
}

void NoteParquetCodec(const parquet::FileMetaData& footer, const std::string& path,
                      FileTraits& traits) {
  // skep leaves columns uncompressed if that saves little, so the name may be the only trace.
  const auto* codec = std::ranges::find_if(kParquetCodecs, [&](const ParquetCodec& each) {
    return each.type != arrow::Compression::UNCOMPRESSED && path.ends_with(each.extension);
  });
  bool all_uncompressed = footer.num_rows() > 0;
  for (int i = 0; i < footer.num_row_groups(); ++i) {
    const auto group = footer.RowGroup(i);
    for (int column = 0; column < group->num_columns(); ++column) {
      const arrow::Compression::type type = group->ColumnChunk(column)->compression();
      if (type == arrow::Compression::UNCOMPRESSED) continue;
      all_uncompressed = false;
      codec = std::ranges::find(kParquetCodecs, type, &ParquetCodec::type);
      if (codec == kParquetCodecs.end()) {
        traits.obstacle = "it is compressed with Brotli, LZO or Hadoop's LZ4, which readers lack";
      }
    }
  }
  if (codec != kParquetCodecs.end()) {
    traits.codec = codec->name;
    traits.extension = codec->extension;
  } else if (all_uncompressed) {
    traits.codec = "none";
  }
}

Result<FileTraits> ParquetTraits(InputFile& file, const std::string& path) {
  SKEP_ASSIGN(const std::string end, ReadEnd(file));
  std::uint32_t length = 0;
  if (std::ssize(end) == kEndBytes) std::memcpy(&length, end.data(), sizeof length);
  if (!end.ends_with(kParquetMagic) || length == 0 || length > file.size() - kEndBytes) {
    return Damaged(path, "Parquet",
                   "it has no footer, so it is cut short, unfinished or encrypted");
  }
  SKEP_ASSIGN(const std::string bytes, ReadBytes(file, file.size() - kEndBytes - length, length));
  try {
    const auto footer = parquet::FileMetaData::Make(bytes.data(), &length);
    FileTraits traits{.extension = ".parquet", .rows = footer->num_rows()};
    NoteParquetColumns(*footer, traits);
    NoteParquetCodec(*footer, path, traits);
    NoteParquetConventions(*footer, traits);
    return traits;
  } catch (const std::exception& exception) {
    return Damaged(path, "Parquet", exception.what());
  }
}

std::vector<StoredField> StoredOrcFields(const orc::Type& parent) {
  std::vector<StoredField> fields;
  for (std::uint64_t i = 0; i < parent.getSubtypeCount(); ++i) {
    const orc::Type& type = *parent.getSubtype(i);
    StoredField& field = fields.emplace_back("element");
    if (parent.getKind() == orc::STRUCT) field.name = parent.getFieldName(i);
    if (parent.getKind() == orc::MAP) field.name = i == 0 ? "key" : "value";
    if (type.getKind() == orc::TIMESTAMP_INSTANT) field.form = StoredField::Form::kInstant;
    if (IsLocalMicros(type)) field.form = StoredField::Form::kWallClock;
    field.children = StoredOrcFields(type);
  }
  return fields;
}

Result<FileTraits> OrcTraits(InputFile& file, const std::string& path) {
  OrcLibraryInput input(file);
  try {
    const auto reader = input.Open();
    FileTraits traits{.extension = ".orc",
                      .rows = static_cast<std::int64_t>(reader->getNumberOfRows())};
    if (reader->getCompression() != orc::CompressionKind_LZO) {
      traits.codec = orc::compressionKindToString(reader->getCompression());
    }
    traits.doubtful_fractions = reader->getWriterId() == orc::ORC_CPP_WRITER;
    traits.conventions.fields = StoredOrcFields(reader->getType());
    return traits;
  } catch (const std::exception& exception) {
    if (const auto& error = input.error()) return Failure(*error);
    return Damaged(path, "ORC", exception.what());
  }
}

}  // namespace

Result<FileFormat> DetectFormat(InputFile& file, const std::string& path) {
  SKEP_ASSIGN(const std::string start, ReadBytes(file, 0, std::min(file.size(), kEndBytes)));
  SKEP_ASSIGN(std::string end, ReadEnd(file));
  // A line of text can begin with either magic word, so the other end or the name must agree. A
  // Parquet page begins with 0x15, and ORC's last byte is the length of its postscript.
  if (start.starts_with("PAR1\x15") ||
      (start.starts_with(kParquetMagic) && end.ends_with(kParquetMagic))) {
    return FileFormat::kParquet;
  }
  if (!end.empty()) end.pop_back();
  if (start.starts_with(kOrcMagic) && end.ends_with("\x03ORC")) return FileFormat::kOrc;
  // Delimited text can begin with the same four bytes. Avro's next one counts a few entries.
  if (start.starts_with("Obj\x01") && start.size() > 4 && start[4] > 1 && start[4] < ' ' &&
      start[4] % 2 == 0 && start[4] != '\n')
    return FileFormat::kAvro;
  if (start.starts_with("SEQ\x06")) return FileFormat::kSequence;
  for (const auto& [magic, name] : kOtherFormats) {
    if (!start.starts_with(magic)) continue;
    return Fail(ErrorCode::kRefused, fmt::format("{} is {}", path, name),
                "skep knows Parquet, ORC, text, Avro and SequenceFiles");
  }
  if (path.ends_with(".parquet")) return FileFormat::kParquet;
  if (path.ends_with(".avro")) return FileFormat::kAvro;
  return path.ends_with(".orc") ? FileFormat::kOrc : FileFormat::kText;
}

Result<FileTraits> ReadTraits(InputFile& file, const std::string& path, FileFormat format) {
  if (format == FileFormat::kParquet) return ParquetTraits(file, path);
  if (format == FileFormat::kOrc) return OrcTraits(file, path);
  const Compression compression = CompressionOfName(path);
  FileTraits traits{.codec = std::string(ToString(compression)),
                    .extension = std::string(ExtensionOf(compression))};
  // Readers find such files by a pattern.
  for (const char* inner : {".csv", ".tsv"}) {
    if (path.ends_with(inner + traits.extension)) traits.conventions.text_extension = inner;
  }
  return traits;
}

}  // namespace skep
