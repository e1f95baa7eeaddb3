#include "skep/merge/parquet/footer.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "skep/base/units.h"
#include "skep/format/parquet/field_ids.h"
#include "skep/thrift/wire.h"

namespace skep::parquet_merge {
namespace {

using thrift::Struct;
using thrift::Type;

constexpr std::string_view kEncryptedMagic = "PARE";
constexpr std::int64_t kMagicBytes = kMagic.size();
constexpr std::int64_t kTrailerBytes = 8;  // The footer's length, and the magic.
constexpr std::int64_t kFirstReadBytes = 16 * kKiB;
// The library walks a schema by recursion.
constexpr std::size_t kDeepestSchema = 300;
// Far past any real file, and low enough that sums cannot overflow.
constexpr std::int64_t kMostRows = std::int64_t{1} << 40;
// Zstandard reaches half of this on a page of zeros.
constexpr std::int64_t kHighestCompression = 65'536;

Failure Encrypted(const std::string& name) {
  return Fail(ErrorCode::kRefused, fmt::format("{} is encrypted", name));
}

// The physical type of each column.
Result<std::vector<int>> LeafTypes(const Struct& footer, const std::string& name) {
  std::vector<int> types;
  std::vector<int> children_left = {1};
  for (const thrift::Value& item : footer.Items(file_field::kSchema, Type::kStruct)) {
    if (children_left.empty()) return Damaged(name, "its schema is not a tree");
    --children_left.back();
    const auto& element = item.As<Struct>();
    if (const int children = element.Or(schema_field::kChildren, 0); children > 0) {
      children_left.push_back(children);
    } else if (const int* type = element.Find<int>(schema_field::kType)) {
      types.push_back(*type);
    }
    if (children_left.size() > kDeepestSchema) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("the schema of {} is nested over {} deep", name, kDeepestSchema));
    }
    while (!children_left.empty() && children_left.back() == 0) children_left.pop_back();
  }
  if (!children_left.empty()) return Damaged(name, "its schema is cut short");
  if (types.empty()) return Fail(ErrorCode::kRefused, fmt::format("{} has no columns", name));
  return types;
}

bool HasValues(const Struct& group) {
  return std::ranges::any_of(
      group.Items(group_field::kChunks, Type::kStruct), [](const thrift::Value& chunk) {
        const auto* column = chunk.As<Struct>().Find<Struct>(chunk_field::kColumn);
        return column != nullptr && column->Or<std::int64_t>(column_field::kLevels, 0) != 0;
      });
}

// Checks the row groups of one file.
class GroupChecker {
 public:
  GroupChecker(const std::string& name, std::vector<int> types, Range body)
      : name_(name), types_(std::move(types)), body_(body), unclaimed_bytes_(body.bytes) {}

  Result<RowGroup> Check(Struct entry) {
    RowGroup group{.rows = entry.Or<std::int64_t>(group_field::kRows, -1)};
    if (group.rows < 0 || group.rows > kMostRows) {
      return Damaged(name_, "a row group has an absurd row count");
    }
    if (group.rows == 0) {
      // It will be dropped.
      if (HasValues(entry)) return Damaged(name_, "a row group claims no rows but has values");
      return group;
    }
    if (entry.Items(group_field::kChunks, Type::kStruct).size() != types_.size()) {
      return Damaged(name_, "a row group's columns are not those of the schema");
    }
    group.chunks.reserve(types_.size());
    for (thrift::Value& item : entry.Find<thrift::List>(group_field::kChunks)->items) {
      SKEP_ASSIGN(Chunk chunk, CheckChunk(std::move(item.As<Struct>()), types_[group.chunks.size()],
                                          group.rows));
      group.bytes += chunk.pages.bytes;
      group.uncompressed_bytes += chunk.uncompressed_bytes;
      group.chunks.push_back(std::move(chunk));
    }
    entry.Erase(group_field::kChunks);
    group.entry = std::move(entry);
    return group;
  }

 private:
  Result<Chunk> CheckChunk(Struct entry, int type, std::int64_t rows) {
    if (entry.Has(chunk_field::kEncryption)) return Encrypted(name_);
    if (!entry.Or<std::string>(chunk_field::kFilePath, "").empty()) {
      return Fail(ErrorCode::kRefused, fmt::format("{} keeps its columns in other files", name_));
    }
    const Struct* column = entry.Find<Struct>(chunk_field::kColumn);
    if (column == nullptr || column->Or(column_field::kType, -1) != type) {
      return Damaged(name_, "a row group's columns are not those of the schema");
    }
    Chunk chunk = Chunk::From(std::move(entry));
    const std::int64_t data_offset = chunk.column().Or<std::int64_t>(column_field::kDataOffset, 0);
    if (!Claim(chunk.pages) || !Range{data_offset, 1}.Within(chunk.pages)) {
      return Damaged(name_, "a column lies outside the file, or over another");
    }
    if (chunk.levels < rows || chunk.levels > kMostRows || chunk.uncompressed_bytes < 0 ||
        chunk.uncompressed_bytes / kHighestCompression > chunk.pages.bytes) {
      return Damaged(name_, "a column claims an absurd size");
    }
    // The rows can be read without these.
    for (Range* index : {&chunk.offset_index, &chunk.column_index}) {
      if (!Claim(*index)) *index = {};
    }
    return chunk;
  }

  // Keeps a small file from standing for a large one.
  bool Claim(Range range) {
    if (!range.Within(body_) || range.bytes > unclaimed_bytes_) return false;
    unclaimed_bytes_ -= range.bytes;
    return true;
  }

  const std::string& name_;
  std::vector<int> types_;
  Range body_;
  std::int64_t unclaimed_bytes_;
};

}  // namespace

Chunk Chunk::From(Struct entry) {
  Chunk chunk{.entry = std::move(entry)};
  const Struct& column = chunk.column();
  chunk.pages = PageRange(column.Or<std::int64_t>(column_field::kDictionaryOffset, 0),
                          column.Or<std::int64_t>(column_field::kDataOffset, -1),
                          column.Or<std::int64_t>(column_field::kBytes, -1));
  chunk.offset_index = {chunk.entry.Or<std::int64_t>(chunk_field::kOffsetIndexOffset, 0),
                        chunk.entry.Or(chunk_field::kOffsetIndexBytes, 0)};
  chunk.column_index = {chunk.entry.Or<std::int64_t>(chunk_field::kColumnIndexOffset, 0),
                        chunk.entry.Or(chunk_field::kColumnIndexBytes, 0)};
  chunk.uncompressed_bytes = column.Or<std::int64_t>(column_field::kUncompressedBytes, -1);
  chunk.levels = column.Or<std::int64_t>(column_field::kLevels, -1);
  chunk.codec = column.Or(column_field::kCodec, -1);
  chunk.has_bloom_filter = column.Has(column_field::kBloomOffset);
  for (const thrift::Value& item : column.Items(column_field::kEncodings, Type::kI32)) {
    if (const int used = item.As<int>(); used >= 0 && used < 32) chunk.encodings |= 1U << used;
  }
  return chunk;
}

const Struct& Chunk::column() const { return *entry.Find<Struct>(chunk_field::kColumn); }
Struct& Chunk::column() { return *entry.Find<Struct>(chunk_field::kColumn); }

Result<std::string> ReadEncodedFooter(InputFile& file, const std::string& name) {
  const std::int64_t size = file.size();
  if (size == 0) return Damaged(name, "it is empty");
  if (size < kMagicBytes + kTrailerBytes) return Damaged(name, "it is too short to have a footer");
  const std::int64_t tail_bytes = std::min(size, kFirstReadBytes);
  SKEP_ASSIGN(std::string tail, ReadRange(file, {size - tail_bytes, tail_bytes}));
  if (tail.ends_with(kEncryptedMagic)) return Encrypted(name);
  if (!tail.ends_with(kMagic)) {
    return Damaged(name, "it does not end in PAR1, so it is cut short or of another format");
  }
  std::uint32_t length = 0;
  std::memcpy(&length, &tail[tail_bytes - kTrailerBytes], sizeof length);
  if (length > size - kMagicBytes - kTrailerBytes) {
    return Damaged(name, "its footer claims to be larger than the file");
  }
  if (length > kMostFooterBytes) {
    return Fail(ErrorCode::kRefused, fmt::format("the footer of {} is over 100 MB", name));
  }
  const std::int64_t from_end = length + kTrailerBytes;
  if (from_end <= tail_bytes) return tail.substr(tail_bytes - from_end, length);
  return ReadRange(file, {size - from_end, length});
}

Result<Footer> ReadFooter(InputFile& file, const std::string& name) {
  Footer footer;
  SKEP_ASSIGN(footer.encoded, ReadEncodedFooter(file, name));
  std::string_view rest = footer.encoded;
  auto fields = thrift::TakeCompact(rest, {.values = kMostFooterValues});
  if (!fields) return Damaged(name, "its footer is malformed: " + fields.error().message);
  if (fields->Has(file_field::kEncryption)) return Encrypted(name);

  SKEP_ASSIGN(std::vector<int> types, LeafTypes(*fields, name));
  const std::int64_t body_end = file.size() - kTrailerBytes - std::ssize(footer.encoded);
  GroupChecker checker(name, std::move(types), {kMagicBytes, body_end - kMagicBytes});
  auto* groups = fields->Find<thrift::List>(file_field::kRowGroups);
  if (groups == nullptr || (groups->item_type != Type::kStruct && !groups->items.empty())) {
    return Damaged(name, "its footer has no list of row groups");
  }
  for (thrift::Value& item : groups->items) {
    if (footer.rows > kMostRows) break;
    SKEP_ASSIGN(RowGroup group, checker.Check(std::move(item.As<Struct>())));
    footer.rows += group.rows;
    footer.page_bytes += group.bytes;
    if (group.rows > 0) footer.groups.push_back(std::move(group));
  }
  if (footer.rows > kMostRows || footer.rows != fields->Or<std::int64_t>(file_field::kRows, -1)) {
    return Damaged(name, "its row count is not that of its row groups");
  }
  fields->Erase(file_field::kRows);
  fields->Erase(file_field::kRowGroups);
  footer.fields = *std::move(fields);
  return footer;
}

Result<std::string> ReadRange(InputFile& file, Range range) {
  std::string bytes(range.bytes, '\0');
  SKEP_TRY(file.ReadAt(range.offset, bytes));
  return bytes;
}

Failure Damaged(const std::string& name, std::string_view reason) {
  return Fail(ErrorCode::kCorrupt, fmt::format("cannot read {} as Parquet: {}", name, reason));
}

}  // namespace skep::parquet_merge
