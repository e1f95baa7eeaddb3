#include "skep/format/parquet/column_encoder.h"

#include <algorithm>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/util/compression.h>
#include <parquet/exception.h>
#include <parquet/schema.h>

#include <arrow/memory_pool.h>
#include "skep/base/units.h"
#include "skep/format/parquet/conventions.h"
#include "skep/format/parquet/dictionary.h"
#include "skep/format/parquet/dictionary_choice.h"
#include "skep/format/parquet/page_encoder.h"
#include "skep/format/parquet/plain_values.h"

namespace skep {
namespace {

// The share of its PLAIN size below which a column is worth the codec.
constexpr double kCodecPays = 0.93;

std::shared_ptr<arrow::Buffer> Keep(std::string_view bytes) {
  PARQUET_ASSIGN_OR_THROW(std::shared_ptr<arrow::Buffer> copy,
                          arrow::AllocateBuffer(std::ssize(bytes)));
  std::ranges::copy(bytes, copy->mutable_data_as<char>());
  return copy;
}

std::string_view Compress(arrow::util::Codec& codec, std::string_view bytes, PageMemory& memory) {
  const auto* input = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const std::int64_t room = codec.MaxCompressedLen(std::ssize(bytes), input);
  char* out = memory.Reserve(room);
  PARQUET_ASSIGN_OR_THROW(
      const std::int64_t size,
      codec.Compress(std::ssize(bytes), input, room, reinterpret_cast<std::uint8_t*>(out)));
  return {out, out + size};
}

template <typename Physical>
class ColumnEncoder {
 public:
  ColumnEncoder(Physical physical, const LeafPath& path,
                const parquet::ColumnDescriptor& descriptor, const ColumnRules& rules)
      : physical_(physical),
        path_(path),
        codec_(rules.codec),
        may_use_dictionary_(rules.may_use_dictionary),
        pages_(descriptor, arrow::default_memory_pool()) {}

  EncodedColumn Encode(const RowGroupPlan& plan) && {
    const auto sample = Load(plan.sample);
    const std::int64_t sampled_rows = TotalRows(plan.sample);
    if (plan.pages.size() == 1 && sampled_rows == plan.rows) {
      AddOnlyPage(sample);
    } else {
      AddPages(plan, sample, static_cast<double>(plan.rows) / static_cast<double>(sampled_rows));
    }
    if (!dictionary_.entries().empty()) AddDictionary();
    if (!range_.empty) {
      column_.minimum = physical_.Bound(range_.least, false);
      column_.maximum = physical_.Bound(range_.greatest, true);
    }
    return std::move(column_);
  }

 private:
  using Value = Physical::Value;
  using Values = std::span<const Value>;

  Values Load(std::span<const RowSlice> rows) {
    Shred(path_, rows, leaf_);
    auto* const begin =
        reinterpret_cast<Value*>(values_.Reserve(leaf_.definitions.size() * sizeof(Value)));
    Value* end = begin;
    for (const ValueRun& run : leaf_.runs) {
      physical_.Load(run, end);
      end += run.count;
    }
    return {begin, end};
  }

  std::span<const std::uint32_t> AddToDictionary(Values values) {
    auto* indices =
        reinterpret_cast<std::uint32_t*>(indices_.Reserve(values.size() * sizeof(std::uint32_t)));
    const std::size_t known = dictionary_.entries().size();
    dictionary_.Insert(values, indices);
    dictionary_bytes_ +=
        static_cast<std::int64_t>(physical_.Bytes(dictionary_.entries().subspan(known)));
    return {indices, values.size()};
  }

  std::string_view Plain(Values values) {
    const std::size_t bytes = physical_.Bytes(values);
    char* out = plain_.Reserve(bytes);
    physical_.Put(values, out);
    return {out, bytes};
  }

  bool MayUseDictionary(Values sample) const {
    return may_use_dictionary_ && !std::is_same_v<Physical, plain::Booleans> && !sample.empty();
  }

  bool CodecPays(Values sample) {
    // With many NULLs or lists, the sample says too little about the pages.
    if (sample.size() * 2 < leaf_.definitions.size()) return true;
    const std::string_view bytes = Plain(sample);
    return static_cast<double>(Compress(*codec_, bytes, compressed_).size()) <
           kCodecPays * static_cast<double>(bytes.size());
  }

  // For a chunk that is its own sample: the dictionary on trial is the real one.
  void AddOnlyPage(Values values) {
    column_.compressed = codec_ != nullptr;
    if (MayUseDictionary(values)) {
      const auto indices = AddToDictionary(values);
      if (IsWorthDictionary({.indices = indices,
                             .entries = dictionary_.entries().size(),
                             .entry_bytes = static_cast<std::size_t>(dictionary_bytes_),
                             .value_bytes = physical_.Bytes(values)})) {
        AddPage(values, indices);
        return;
      }
      dictionary_ = {};
    }
    AddPage(values, std::nullopt);
  }

  void AddPages(const RowGroupPlan& plan, Values sample, double scale) {
    bool use_dictionary =
        MayUseDictionary(sample) &&
        IsWorthDictionary(sample, scale, [&](Values some) { return physical_.Bytes(some); });
    // Where the sample is most of the column, trying the codec costs as much as using it.
    column_.compressed = codec_ != nullptr && (use_dictionary || scale < 2 || CodecPays(sample));
    for (const auto& rows : plan.pages) {
      const Values values = Load(rows);
      AddPage(values, use_dictionary ? std::optional(AddToDictionary(values)) : std::nullopt);
      use_dictionary = use_dictionary && dictionary_bytes_ <= kDictionaryBytes;
    }
  }

  // Without `indices`, in PLAIN.
  void AddPage(Values values, std::optional<std::span<const std::uint32_t>> indices) {
    const std::size_t levels = leaf_.definitions.size();
    const PageLevels shape{leaf_.repetitions, leaf_.definitions, values.size() < levels};
    std::string_view body;
    if (indices) {
      body = pages_.WithIndices(shape, *indices, dictionary_.entries().size());
    } else {
      body = pages_.WithValues(shape, physical_.Bytes(values),
                               [&](char* out) { physical_.Put(values, out); });
      range_.Include(values);
    }
    column_.pages.push_back(
        {.body = Keep(column_.compressed ? Compress(*codec_, body, compressed_) : body),
         .uncompressed_bytes = std::ssize(body),
         .levels = static_cast<std::int32_t>(levels),
         .uses_dictionary = indices.has_value()});
    column_.bytes += column_.pages.back().body->size();
    column_.values += std::ssize(values);
    column_.nulls += std::ssize(leaf_.definitions) - std::ssize(values);
  }

  void AddDictionary() {
    const Values entries = dictionary_.entries();
    range_.Include(entries);
    const std::string_view body = Plain(entries);
    column_.dictionary = Keep(body);
    column_.dictionary_entries = static_cast<std::int32_t>(entries.size());
    // The library compresses this page as it writes it, but files roll by size before that.
    column_.bytes += std::ssize(column_.compressed ? Compress(*codec_, body, compressed_) : body);
  }

  Physical physical_;
  const LeafPath& path_;
  arrow::util::Codec* codec_;
  bool may_use_dictionary_;

  EncodedColumn column_;
  ValueDictionary<Value> dictionary_;
  std::int64_t dictionary_bytes_ = 0;
  plain::Range<Value> range_;

  ShreddedLeaf leaf_;
  PageEncoder pages_;
  PageMemory values_{arrow::default_memory_pool()};
  PageMemory indices_{arrow::default_memory_pool()};
  PageMemory plain_{arrow::default_memory_pool()};
  PageMemory compressed_{arrow::default_memory_pool()};
};

}  // namespace

RowGroupPlan::RowGroupPlan(std::span<const RowSlice> slices, std::int64_t columns)
    : rows(TotalRows(slices)) {
  const std::int64_t bytes_in_all_columns = (2 * kMiB) + (columns * 128 * kKiB);
  for (SliceCursor cursor(slices); !cursor.done();) {
    pages.push_back(cursor.Next(bytes_in_all_columns, kPageRows));
  }
  const std::int64_t places = std::min(kSamplePlaces, std::ssize(pages));
  for (std::int64_t place = 0; place < places; ++place) {
    SliceCursor cursor(pages[place * std::ssize(pages) / places]);
    sample.append_range(cursor.Next(bytes_in_all_columns / 8, kSampleRowsPerPlace));
  }
}

EncodedColumn EncodeColumn(const RowGroupPlan& plan, const LeafPath& path,
                           const parquet::ColumnDescriptor& descriptor, const ColumnRules& rules) {
  const auto encode = [&](auto physical) {
    return ColumnEncoder(physical, path, descriptor, rules).Encode(plan);
  };
  switch (path.kind) {
    case TypeKind::kBoolean:
      return encode(plain::Booleans());
    case TypeKind::kTinyInt:
      return encode(plain::Numbers<std::int8_t, std::int32_t>());
    case TypeKind::kSmallInt:
      return encode(plain::Numbers<std::int16_t, std::int32_t>());
    case TypeKind::kInt:
      return encode(plain::Numbers<std::int32_t>());
    case TypeKind::kDate:
      return encode(plain::Dates{.is_julian = rules.values.julian_dates});
    case TypeKind::kBigInt:
    case TypeKind::kTimestampNtz:
      return encode(plain::Numbers<std::int64_t>());
    case TypeKind::kFloat:
      return encode(plain::Numbers<float>());
    case TypeKind::kDouble:
      return encode(plain::Numbers<double>());
    case TypeKind::kDecimal:
      return encode(plain::Decimals{static_cast<std::size_t>(descriptor.type_length())});
    case TypeKind::kTimestamp: {
      const StoredField stored = StoredLeaf(descriptor);
      const ColumnClock clock = rules.values.ClockOf(stored);
      if (!stored.is_time()) return encode(plain::Timestamps{.clock = clock});
      return encode(plain::Ticks{.per_second = stored.ticks_per_second, .clock = clock});
    }
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
    case TypeKind::kBinary:
      return descriptor.logical_type()->is_UUID() ? encode(plain::Uuids())
                                                  : encode(plain::Strings());
    case TypeKind::kArray:
    case TypeKind::kMap:
    case TypeKind::kStruct:
      break;
  }
  throw std::invalid_argument(descriptor.name() + " has no fields");
}

}  // namespace skep
