#include "skep/format/orc/to_arrow.h"

#include <limits>
#include <utility>
#include <vector>

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/basic_decimal.h>
#include <arrow/util/bit_util.h>
#include <fmt/format.h>
#include <orc/Type.hh>

#include "skep/base/text.h"
#include "skep/format/orc/local_micros.h"
#include "skep/schema/type.h"

namespace skep {
namespace {

using Buffer = std::shared_ptr<arrow::Buffer>;
using Data = std::shared_ptr<arrow::ArrayData>;

constexpr int kMostDigits = 38;
// About 30,000 years either way. Within them, no arithmetic on times overflows.
constexpr std::int64_t kMostDays = 11'000'000;
constexpr std::int64_t kMostOffset = std::numeric_limits<std::int32_t>::max();

bool Within(std::int64_t value, std::int64_t most) { return value >= -most && value <= most; }

// Converts one column, and those within it.
class StoredColumn {
 public:
  StoredColumn(const orc::ColumnVectorBatch& vector, const orc::Type& type,
               std::shared_ptr<arrow::DataType> arrow_type, const OrcReading& reading,
               std::size_t size, std::string name)
      : vector_(vector),
        type_(type),
        arrow_type_(std::move(arrow_type)),
        reading_(reading),
        size_(size),
        name_(std::move(name)) {}

  Result<Data> Convert() const {
    if (size_ > 0 && size_ != vector_.numElements) return Damaged("the wrong number of values");
    switch (type_.getKind()) {
      case orc::BOOLEAN:
        return Array({Bits([&values = As<orc::ByteVectorBatch>().data](std::size_t i) {
          return values[i] != 0;
        })});
      case orc::BYTE:
        return Numbers<std::int8_t>(As<orc::ByteVectorBatch>().data);
      case orc::SHORT:
        return Numbers<std::int16_t>(As<orc::ShortVectorBatch>().data);
      case orc::INT:
        return Numbers<std::int32_t>(As<orc::IntVectorBatch>().data);
      case orc::LONG:
        if (IsLocalMicros(type_)) return LocalMicros();
        return Numbers<std::int64_t>(As<orc::LongVectorBatch>().data);
      case orc::FLOAT:
        return Numbers<float>(As<orc::FloatVectorBatch>().data);
      case orc::DOUBLE:
        return Numbers<double>(As<orc::DoubleVectorBatch>().data);
      case orc::DECIMAL:
        return Decimals();
      case orc::DATE:
        return Dates();
      case orc::TIMESTAMP:
        return Times(reading_.times, reading_.epoch_shift);
      case orc::TIMESTAMP_INSTANT:
        return Times(StoredTime({}, {}, reading_.hybrid), /*epoch_shift=*/0);
      case orc::LIST:
        return Lists();
      case orc::MAP:
        return Maps();
      case orc::STRUCT:
        return Structs();
      default:
        return Strings();
    }
  }

 private:
  template <typename Vector>
  const Vector& As() const {
    return dynamic_cast<const Vector&>(vector_);
  }

  bool IsSet(std::size_t i) const { return !vector_.hasNulls || vector_.notNull[i] != 0; }

  Failure Damaged(std::string_view fault) const {
    return Fail(ErrorCode::kCorrupt, fmt::format("column {} holds {}", Quote(name_), fault));
  }

  template <typename Test>
  Buffer Bits(const Test& test) const {
    std::vector<std::uint8_t> bits((size_ + 7) / 8);
    for (std::size_t i = 0; i < size_; ++i) {
      arrow::bit_util::SetBitTo(bits.data(), static_cast<std::int64_t>(i), test(i));
    }
    return arrow::Buffer::FromVector(std::move(bits));
  }

  Data Array(std::vector<Buffer> buffers, std::vector<Data> children = {}) const {
    buffers.insert(buffers.begin(),
                   vector_.hasNulls ? Bits([this](std::size_t i) { return IsSet(i); }) : nullptr);
    return arrow::ArrayData::Make(arrow_type_, static_cast<std::int64_t>(size_), std::move(buffers),
                                  std::move(children));
  }

  // `value` is not asked about NULLs.
  template <typename T, typename Value>
  Result<Data> Values(const Value& value) const {
    std::vector<T> values(size_);
    for (std::size_t i = 0; i < size_; ++i) {
      if (!IsSet(i)) continue;
      if constexpr (std::is_same_v<decltype(value(i)), T>) {
        values[i] = value(i);
      } else {
        SKEP_ASSIGN(values[i], value(i));
      }
    }
    return Array({arrow::Buffer::FromVector(std::move(values))});
  }

  template <typename T>
  Result<Data> Numbers(const orc::DataBuffer<T>& numbers) const {
    return Values<T>([&](std::size_t i) { return numbers[i]; });
  }

  Result<Data> Decimals() const {
    using Decimal = arrow::BasicDecimal128;
    using Words = Decimal::WordArray;
    const int precision = static_cast<const arrow::DecimalType&>(*arrow_type_).precision();
    const auto* narrow = dynamic_cast<const orc::Decimal64VectorBatch*>(&vector_);
    const auto* wide = narrow != nullptr ? nullptr : &As<orc::Decimal128VectorBatch>();
    return Values<Words>([&](std::size_t i) -> Result<Words> {
      const Decimal value =
          wide == nullptr ? Decimal(narrow->values[i])
                          : Decimal(wide->values[i].getHighBits(), wide->values[i].getLowBits());
      if (!value.FitsInPrecision(precision)) return Damaged("more digits than its type allows");
      return value.native_endian_array();
    });
  }

  Result<Data> Dates() const {
    const auto& days = As<orc::LongVectorBatch>().data;
    return Values<std::int32_t>([&](std::size_t i) -> Result<std::int32_t> {
      if (!Within(days[i], kMostDays)) return Damaged("a date that is out of range");
      return static_cast<std::int32_t>(reading_.hybrid ? FromHybridDay(days[i]) : days[i]);
    });
  }

  Result<Data> LocalMicros() const {
    const auto& micros = As<orc::LongVectorBatch>().data;
    return Values<std::int64_t>([&](std::size_t i) -> Result<std::int64_t> {
      if (!Within(micros[i], kMostDays * kMicrosPerDay)) return Damaged("a time out of range");
      return micros[i];
    });
  }

  Result<Data> Times(const StoredTime& times, std::int64_t epoch_shift) const {
    const auto& vector = As<orc::TimestampVectorBatch>();
    return Values<std::int64_t>([&](std::size_t i) -> Result<std::int64_t> {
      const std::int64_t nanos = vector.nanoseconds[i];  // Arrow writes negative ones.
      if (!Within(vector.data[i], kMostDays * kSecondsPerDay) || !Within(nanos, 999'999'999)) {
        return Damaged("a time out of range");
      }
      if (reading_.refuse_nanoseconds && nanos % 1000 != 0) {
        return Fail(ErrorCode::kBadInput,
                    fmt::format("column {} holds a time finer than a microsecond", Quote(name_)),
                    "pass --truncate-times to drop the further digits");
      }
      // Before 1970, a second with whole milliseconds is stored rounded up. The library has mended
      // that, but by the sign before the shift.
      const auto rounding = [&](std::int64_t second) {
        return second < 0 && nanos > 999'999 ? 1 : 0;
      };
      const std::int64_t stored = vector.data[i] + rounding(vector.data[i]) + epoch_shift;
      return times.Load(((stored - rounding(stored)) * kMicrosPerSecond) +
                        FloorDivide(nanos, 1000));
    });
  }

  Result<Data> Strings() const {
    const auto& vector = As<orc::StringVectorBatch>();
    std::vector<std::int32_t> offsets(size_ + 1);
    for (std::size_t i = 0; i < size_; ++i) {
      const std::int64_t length = IsSet(i) ? vector.length[i] : 0;
      if (length < 0 || length > kMostOffset - offsets[i]) return Damaged("an impossible length");
      offsets[i + 1] = offsets[i] + static_cast<std::int32_t>(length);
    }
    std::string bytes;
    bytes.reserve(offsets.back());
    for (std::size_t i = 0; i < size_; ++i) {
      if (offsets[i + 1] > offsets[i]) bytes.append(vector.data[i], vector.length[i]);
    }
    return Array({arrow::Buffer::FromVector(std::move(offsets)),
                  arrow::Buffer::FromString(std::move(bytes))});
  }

  Result<std::vector<std::int32_t>> Offsets(const orc::DataBuffer<std::int64_t>& stored) const {
    std::vector<std::int32_t> offsets(size_ + 1);
    for (std::size_t i = 1; i <= size_; ++i) {
      if (stored[i] < offsets[i - 1] || stored[i] > kMostOffset) {
        return Damaged("an impossible length");
      }
      offsets[i] = static_cast<std::int32_t>(stored[i]);
    }
    return offsets;
  }

  Result<Data> Child(int index, const orc::ColumnVectorBatch& vector, const arrow::DataType& parent,
                     std::size_t size) const {
    const arrow::Field& field = *parent.field(index);
    return StoredColumn(vector, *type_.getSubtype(index), field.type(), reading_, size,
                        name_.empty() ? field.name() : name_)
        .Convert();
  }

  Result<Data> Lists() const {
    const auto& vector = As<orc::ListVectorBatch>();
    SKEP_ASSIGN(auto offsets, Offsets(vector.offsets));
    SKEP_ASSIGN(const Data elements, Child(0, *vector.elements, *arrow_type_, offsets.back()));
    return Array({arrow::Buffer::FromVector(std::move(offsets))}, {elements});
  }

  Result<Data> Maps() const {
    const auto& vector = As<orc::MapVectorBatch>();
    const auto& entry = arrow_type_->field(0)->type();
    SKEP_ASSIGN(auto offsets, Offsets(vector.offsets));
    SKEP_ASSIGN(const Data keys, Child(0, *vector.keys, *entry, offsets.back()));
    SKEP_ASSIGN(const Data values, Child(1, *vector.elements, *entry, offsets.back()));
    if (keys->GetNullCount() > 0) return Damaged("a map with NULL for a key");
    return Array({arrow::Buffer::FromVector(std::move(offsets))},
                 {arrow::ArrayData::Make(entry, keys->length, {nullptr}, {keys, values}, 0)});
  }

  Result<Data> Structs() const {
    std::vector<Data> fields;
    for (const orc::ColumnVectorBatch* field : As<orc::StructVectorBatch>().fields) {
      SKEP_ASSIGN(Data data, Child(static_cast<int>(fields.size()), *field, *arrow_type_, size_));
      fields.push_back(std::move(data));
    }
    return Array({}, std::move(fields));
  }

  const orc::ColumnVectorBatch& vector_;
  const orc::Type& type_;
  std::shared_ptr<arrow::DataType> arrow_type_;
  const OrcReading& reading_;
  // From the parent: the library does not reset the elements of lists that are all empty.
  std::size_t size_;
  std::string name_;
};

Result<std::shared_ptr<arrow::DataType>> DecimalTypeOf(const orc::Type& type) {
  if (type.getPrecision() == 0) return arrow::decimal128(kMostDigits, kUnstatedDecimalScale);
  if (type.getPrecision() > kMostDigits || type.getScale() > type.getPrecision()) {
    return Fail(ErrorCode::kCorrupt, "the file has the impossible type " + type.toString());
  }
  return arrow::decimal128(static_cast<int>(type.getPrecision()),
                           static_cast<int>(type.getScale()));
}

}  // namespace

Result<std::shared_ptr<arrow::DataType>> ArrowTypeOf(const orc::Type& type,
                                                     const std::string& column, int depth) {
  if (depth > kMaxTypeDepth) {
    return Fail(ErrorCode::kRefused, fmt::format("column {} is nested more than {} levels deep",
                                                 Quote(column), kMaxTypeDepth));
  }
  arrow::FieldVector children;
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    const std::string name = type.getKind() == orc::STRUCT ? type.getFieldName(i) : "element";
    SKEP_ASSIGN(auto child,
                ArrowTypeOf(*type.getSubtype(i), depth == 0 ? name : column, depth + 1));
    children.push_back(arrow::field(name, std::move(child)));
  }
  auto instants = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  switch (type.getKind()) {
    case orc::BOOLEAN:
      return arrow::boolean();
    case orc::BYTE:
      return arrow::int8();
    case orc::SHORT:
      return arrow::int16();
    case orc::INT:
      return arrow::int32();
    case orc::LONG:
      return IsLocalMicros(type) ? arrow::timestamp(arrow::TimeUnit::MICRO) : arrow::int64();
    case orc::FLOAT:
      return arrow::float32();
    case orc::DOUBLE:
      return arrow::float64();
    case orc::DECIMAL:
      return DecimalTypeOf(type);
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
      return arrow::utf8();
    case orc::BINARY:
      return arrow::binary();
    case orc::DATE:
      return arrow::date32();
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return instants;
    case orc::LIST:
      return arrow::list(children.at(0));
    case orc::MAP:
      return arrow::map(children.at(0)->type(), children.at(1)->type());
    case orc::STRUCT:
      return arrow::struct_(children);
    default:
      return Fail(ErrorCode::kRefused, fmt::format("column {} holds {}, which skep cannot read",
                                                   Quote(column), type.toString()));
  }
}

Result<Data> ToArrow(const orc::ColumnVectorBatch& vector, const orc::Type& type,
                     const std::shared_ptr<arrow::DataType>& arrow_type,
                     const OrcReading& reading) {
  return StoredColumn(vector, type, arrow_type, reading, vector.numElements, {}).Convert();
}

}  // namespace skep
