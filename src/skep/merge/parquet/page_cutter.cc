#include "skep/merge/parquet/page_cutter.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <optional>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <parquet/bloom_filter.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/encoding.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "skep/base/units.h"
#include "skep/format/parquet/dictionary.h"
#include "skep/format/parquet/page_encoder.h"
#include "skep/format/parquet/plain_values.h"
#include "skep/merge/parquet/physical_type.h"

namespace skep::parquet_merge {
namespace {

constexpr std::int64_t kFullPageLevels = 256 * 1024;
constexpr std::int64_t kFullPageBytes = kMiB;

template <typename Tag>
class TypedPageCutter final : public PageCutter {
 public:
  TypedPageCutter(const PageOptions& options, parquet::PageWriter& pages,
                  parquet::ColumnChunkMetaDataBuilder& metadata)
      : options_(options),
        pages_(pages),
        metadata_(metadata),
        column_(*metadata.descr()),
        uses_dictionary_(options.dictionary_bytes > 0),
        values_(MakeValueEncoder(options.encoding)) {
    if (column_.sort_order() == parquet::SortOrder::UNKNOWN) return;
    page_statistics_ = parquet::MakeStatistics<Tag>(&column_, Allocator());
    chunk_statistics_ = parquet::MakeStatistics<Tag>(&column_, Allocator());
  }

  void Write(const Batch& batch) override {
    Batch rest = batch;
    if (!kept_ && IsPageFull()) {
      // The end of the last row belongs to the page that has its start.
      const std::span repetitions(rest.repetitions, rest.repetitions != nullptr ? rest.levels : 0);
      Add(rest.TakeFront(std::ranges::find(repetitions, 0) - repetitions.begin()));
      if (rest.levels == 0) return;
      EndPage();
      if (uses_dictionary_ && IsDictionaryFull()) EndDictionary();
    }
    Add(rest);
  }

  void BeginKept(KeptPage page) override {
    if (uses_dictionary_ || options_.encoding != parquet::Encoding::PLAIN) return;
    if (levels_ > 0) EndPage();
    kept_ = std::move(page);
  }

  void EndKept() override {
    if (!kept_) return;
    EndPage(kept_->body, kept_->uncompressed_bytes);
    kept_.reset();
  }

  void Close() override {
    if (levels_ > 0) EndPage();
    const bool has_dictionary = options_.dictionary_bytes > 0;
    const bool fell_back = has_dictionary && !uses_dictionary_;
    if (uses_dictionary_) EndDictionary();
    if (const auto statistics = Encode(chunk_statistics_.get()); statistics.is_set()) {
      metadata_.SetStatistics(statistics);
    }
    pages_.Close(has_dictionary, fell_back);
  }

 private:
  using Value = Tag::c_type;
  static constexpr bool kHasLength = std::is_same_v<Tag, parquet::ByteArrayType>;
  static constexpr bool kIsBytes = kHasLength || std::is_same_v<Tag, parquet::FLBAType>;
  // std::vector<bool> has no span.
  using Number = std::conditional_t<std::is_same_v<Value, bool>, std::uint8_t, Value>;
  using Entry = std::conditional_t<kIsBytes, std::string_view, Number>;
  using Stored = std::conditional_t<kIsBytes, Value, Number>;

  auto MakeValueEncoder(parquet::Encoding::type encoding) const {
    return parquet::MakeTypedEncoder<Tag>(encoding, /*use_dictionary=*/false, &column_,
                                          Allocator());
  }

  std::span<const Entry> ToEntries(std::span<const Value> values) {
    if constexpr (kIsBytes) {
      entries_.resize(values.size());
      std::ranges::transform(values, entries_.begin(), [&](const Value& value) {
        const auto* bytes = reinterpret_cast<const char*>(value.ptr);
        if constexpr (kHasLength) return Entry(bytes, value.len);
        return Entry(bytes, column_.type_length());
      });
      return entries_;
    } else {
      return {reinterpret_cast<const Entry*>(values.data()), values.size()};
    }
  }

  static Stored ToStored(Entry entry) {
    if constexpr (kIsBytes && !kHasLength) {
      return Value(reinterpret_cast<const std::uint8_t*>(entry.data()));
    } else {
      return Stored(entry);
    }
  }

  static const Value* AsValues(const std::vector<Stored>& stored) {
    return reinterpret_cast<const Value*>(stored.data());
  }

  bool IsDictionaryFull() const { return dictionary_bytes_ >= options_.dictionary_bytes; }

  bool IsPageFull() {
    return rows_ >= kPageRows || levels_ >= kFullPageLevels ||
           (uses_dictionary_
                ? IsDictionaryFull()
                : levels_ > 0 && values_->EstimatedDataEncodedSize() >= kFullPageBytes);
  }

  void Add(const Batch& batch) {
    const auto append = [&](std::vector<std::uint16_t>& to, const std::int16_t* levels) {
      if (levels != nullptr && !kept_) to.insert(to.end(), levels, levels + batch.levels);
    };
    append(definitions_, batch.definitions);
    append(repetitions_, batch.repetitions);
    levels_ += batch.levels;
    nulls_ += batch.levels - batch.count;
    rows_ += batch.CountRows();
    if (batch.count == 0) return;

    const std::span values(reinterpret_cast<const Value*>(batch.values), batch.count);
    if (options_.bloom_filter != nullptr) AddToBloomFilter(values);
    if (uses_dictionary_) {
      AddToDictionary(values);
    } else {
      if (!kept_) values_->Put(values.data(), static_cast<int>(values.size()));
      AddToBounds(values);
    }
  }

  void AddToBloomFilter(std::span<const Value> values) const {
    parquet::BloomFilter& filter = *options_.bloom_filter;
    for (const Value& value : values) {
      if constexpr (std::is_same_v<Tag, parquet::FLBAType>) {
        filter.InsertHash(filter.Hash(&value, column_.type_length()));
      } else if constexpr (std::is_class_v<Value>) {
        filter.InsertHash(filter.Hash(&value));
      } else if constexpr (!std::is_same_v<Value, bool>) {
        filter.InsertHash(filter.Hash(value));
      }
    }
  }

  void AddToDictionary(std::span<const Value> values) {
    const std::size_t known = dictionary_.entries().size();
    indices_.resize(indices_.size() + values.size());
    dictionary_.Insert(ToEntries(values), &indices_[indices_.size() - values.size()]);
    for (Entry& entry : dictionary_.entries().subspan(known)) {
      if constexpr (kIsBytes) {
        auto* copy = static_cast<char*>(entry_bytes_.allocate(entry.size() + 1, 1));
        entry = {copy, entry.copy(copy, entry.size())};
        dictionary_bytes_ += std::ssize(entry) + (kHasLength ? sizeof(std::uint32_t) : 0);
      } else {
        dictionary_bytes_ += sizeof entry;
      }
    }
  }

  // The statistics know the column's order, so all that is saved here is showing them every value.
  void AddToBounds(std::span<const Value> values) {
    if (!page_statistics_ || values.empty()) return;
    if constexpr (kHasLength) {
      if (column_.sort_order() == parquet::SortOrder::UNSIGNED) {
        plain::Range<Entry> range;
        range.Include(ToEntries(values));
        const std::array ends{ToStored(range.least), ToStored(range.greatest)};
        page_statistics_->Update(ends.data(), ends.size(), 0);
        return;
      }
    }
    page_statistics_->Update(values.data(), std::ssize(values), 0);
  }

  void AddIndexedToBounds() {
    if (!page_statistics_) return;
    const auto entries = dictionary_.entries();
    std::vector<std::uint8_t> used(entries.size());
    for (const std::uint32_t index : indices_) used[index] = 1;
    std::vector<Stored> distinct;
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (used[i] != 0) distinct.push_back(ToStored(entries[i]));
    }
    AddToBounds({AsValues(distinct), distinct.size()});
  }

  parquet::EncodedStatistics Encode(parquet::Statistics* statistics) const {
    parquet::EncodedStatistics encoded;
    if (statistics != nullptr) encoded = statistics->Encode();
    encoded.ApplyStatSizeLimits(parquet::DEFAULT_MAX_STATISTICS_SIZE);
    encoded.set_is_signed(column_.sort_order() == parquet::SortOrder::SIGNED);
    return encoded;
  }

  parquet::EncodedStatistics TakePageStatistics() {
    if (!page_statistics_) return Encode(nullptr);
    if (uses_dictionary_) AddIndexedToBounds();
    page_statistics_->IncrementNullCount(nulls_);
    parquet::EncodedStatistics encoded = Encode(page_statistics_.get());
    chunk_statistics_->Merge(*page_statistics_);
    page_statistics_->Reset();
    return encoded;
  }

  // Valid until the next call.
  std::shared_ptr<arrow::Buffer> EncodeBody() {
    const PageLevels levels{repetitions_, definitions_, nulls_ > 0};
    if (uses_dictionary_) {
      return std::make_shared<arrow::Buffer>(
          bodies_.WithIndices(levels, indices_, dictionary_.entries().size()));
    }
    const std::shared_ptr<arrow::Buffer> values = values_->FlushValues();
    return std::make_shared<arrow::Buffer>(
        bodies_.WithValues(levels, values->size(),
                           [&](char* out) { std::ranges::copy(std::string_view(*values), out); }));
  }

  void EndPage() {
    std::shared_ptr<arrow::Buffer> body = EncodeBody();
    const std::int64_t uncompressed_bytes = body->size();
    if (pages_.has_compressor()) {
      pages_.Compress(*body, compressed_.get());
      body = compressed_;
    }
    if (uses_dictionary_) {
      PARQUET_ASSIGN_OR_THROW(body, body->CopySlice(0, body->size(), Allocator()));
    }
    EndPage(body, uncompressed_bytes);
  }

  void EndPage(const std::shared_ptr<arrow::Buffer>& body, std::int64_t uncompressed_bytes) {
    parquet::DataPageV1 page(
        body, static_cast<std::int32_t>(levels_),
        uses_dictionary_ ? parquet::Encoding::PLAIN_DICTIONARY : options_.encoding,
        parquet::Encoding::RLE, parquet::Encoding::RLE, uncompressed_bytes, TakePageStatistics(),
        first_row_);
    if (uses_dictionary_) {
      waiting_.push_back(std::move(page));
    } else {
      pages_.WriteDataPage(page);
    }
    first_row_ += rows_;
    rows_ = levels_ = nulls_ = 0;
    definitions_.clear();
    repetitions_.clear();
    indices_.clear();
  }

  void EndDictionary() {
    std::vector<Stored> entries(dictionary_.entries().size());
    std::ranges::transform(dictionary_.entries(), entries.begin(), ToStored);
    const auto count = static_cast<std::int32_t>(entries.size());
    const auto encoder = MakeValueEncoder(parquet::Encoding::PLAIN);
    if (count > 0) encoder->Put(AsValues(entries), count);
    pages_.WriteDictionaryPage(parquet::DictionaryPage(encoder->FlushValues(), count,
                                                       parquet::Encoding::PLAIN_DICTIONARY));
    for (const auto& page : std::exchange(waiting_, {})) pages_.WriteDataPage(page);
    uses_dictionary_ = false;
    dictionary_ = {};
    entry_bytes_.release();
  }

  const PageOptions options_;
  parquet::PageWriter& pages_;
  parquet::ColumnChunkMetaDataBuilder& metadata_;
  const parquet::ColumnDescriptor& column_;

  bool uses_dictionary_;
  ValueDictionary<Entry> dictionary_;
  std::pmr::monotonic_buffer_resource entry_bytes_;
  std::int64_t dictionary_bytes_ = 0;
  std::vector<parquet::DataPageV1> waiting_;  // For the dictionary, which is written first.

  // Of the page that is being filled.
  std::optional<KeptPage> kept_;
  std::int64_t first_row_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t levels_ = 0;
  std::int64_t nulls_ = 0;
  std::vector<std::uint16_t> definitions_;
  std::vector<std::uint16_t> repetitions_;
  std::vector<std::uint32_t> indices_;
  std::unique_ptr<parquet::TypedEncoder<Tag>> values_;
  std::shared_ptr<parquet::TypedStatistics<Tag>> page_statistics_;  // Null if there is no order.
  std::shared_ptr<parquet::TypedStatistics<Tag>> chunk_statistics_;

  std::vector<Entry> entries_;
  PageEncoder bodies_{column_, Allocator()};
  std::shared_ptr<arrow::ResizableBuffer> compressed_ = parquet::AllocateBuffer(Allocator());
};

}  // namespace

std::unique_ptr<PageCutter> PageCutter::Make(const PageOptions& options, parquet::PageWriter& pages,
                                             parquet::ColumnChunkMetaDataBuilder& metadata) {
  return VisitPhysical(metadata.descr()->physical_type(),
                       [&]<typename Tag>(Tag) -> std::unique_ptr<PageCutter> {
                         return std::make_unique<TypedPageCutter<Tag>>(options, pages, metadata);
                       });
}

}  // namespace skep::parquet_merge
