#include "skep/format/orc/from_arrow.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>
#include <orc/Type.hh>
#include <orc/Vector.hh>

#include "skep/base/text.h"
#include "skep/format/orc/local_micros.h"

namespace skep {
namespace {

using Runs = std::vector<ValueRun>;

// Precisions up to this get the library's 64-bit vectors.
constexpr int kLongDigits = 18;

TimeZone StripeZone(const TimeZone& zone) {
  return zone.name().starts_with('+') || zone.name().starts_with('-') ? TimeZone() : zone;
}

std::unique_ptr<orc::Type> TimeType(const StoredField& stored) {
  if (!stored.is_time()) return orc::createPrimitiveType(orc::TIMESTAMP);
  if (stored.form == StoredField::Form::kInstant)
    return orc::createPrimitiveType(orc::TIMESTAMP_INSTANT);
  auto type = orc::createPrimitiveType(orc::LONG);
  type->setAttribute(kSparkTypeAttribute, kLocalMicrosType);
  return type;
}

std::unique_ptr<orc::Type> OrcType(const Type& type, const StoredField& stored) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      return orc::createPrimitiveType(orc::BOOLEAN);
    case TypeKind::kTinyInt:
      return orc::createPrimitiveType(orc::BYTE);
    case TypeKind::kSmallInt:
      return orc::createPrimitiveType(orc::SHORT);
    case TypeKind::kInt:
      return orc::createPrimitiveType(orc::INT);
    case TypeKind::kBigInt:
      return orc::createPrimitiveType(orc::LONG);
    case TypeKind::kFloat:
      return orc::createPrimitiveType(orc::FLOAT);
    case TypeKind::kDouble:
      return orc::createPrimitiveType(orc::DOUBLE);
    case TypeKind::kDecimal:
      return orc::createDecimalType(type.precision, type.scale);
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
      return orc::createPrimitiveType(orc::STRING);
    case TypeKind::kBinary:
      return orc::createPrimitiveType(orc::BINARY);
    case TypeKind::kDate:
      return orc::createPrimitiveType(orc::DATE);
    case TypeKind::kTimestamp:
      return TimeType(stored);
    case TypeKind::kTimestampNtz:
      return TimeType({.form = StoredField::Form::kWallClock});
    case TypeKind::kArray:
      return orc::createListType(OrcType(type.children[0].type, stored.children[0]));
    case TypeKind::kMap:
      return orc::createMapType(OrcType(type.children[0].type, stored.children[0]),
                                OrcType(type.children[1].type, stored.children[1]));
    case TypeKind::kStruct: {
      // Hive looks for a struct's fields in lower case, and reads NULL for any other spelling.
      std::vector<Field> fields = type.children;
      for (Field& field : fields) field.name = ToLower(field.name);
      return OrcRowType(fields, stored.children);
    }
  }
  std::unreachable();
}

void Extend(Runs& runs, const ValueRun& run) {
  if (run.size == 0) return;
  ValueRun* last = runs.empty() ? nullptr : &runs.back();
  if (last != nullptr && last->array == run.array &&
      (run.array == nullptr || last->offset + last->size == run.offset)) {
    last->size += run.size;
  } else {
    runs.push_back(run);
  }
}

// The same stretches of each struct's child `index`.
Runs FieldRuns(Runs structs, std::size_t index) {
  for (ValueRun& run : structs) {
    if (run.array == nullptr) continue;
    run.offset += run.array->offset;
    run.array = run.array->child_data[index].get();
  }
  return structs;
}

// Converts one column, and those within it.
class Column {
 public:
  Column(std::span<const ValueRun> runs, const Type& type, const StoredField& stored,
         const OrcClock& clock, orc::ColumnVectorBatch& vector)
      : runs_(runs), type_(type), stored_(stored), clock_(clock), vector_(vector) {}

  void Convert() {
    Presence();
    switch (type_.kind) {
      case TypeKind::kBoolean:
        return Booleans();
      case TypeKind::kTinyInt:
        return Numbers(As<orc::ByteVectorBatch>().data.data());
      case TypeKind::kSmallInt:
        return Numbers(As<orc::ShortVectorBatch>().data.data());
      case TypeKind::kInt:
        return Numbers(As<orc::IntVectorBatch>().data.data());
      case TypeKind::kBigInt:
      case TypeKind::kTimestampNtz:
        return Numbers(As<orc::LongVectorBatch>().data.data());
      case TypeKind::kFloat:
        return Numbers(As<orc::FloatVectorBatch>().data.data());
      case TypeKind::kDouble:
        return Numbers(As<orc::DoubleVectorBatch>().data.data());
      case TypeKind::kDecimal:
        return Decimals();
      case TypeKind::kString:
      case TypeKind::kVarchar:
      case TypeKind::kChar:
      case TypeKind::kBinary:
        return Strings();
      case TypeKind::kDate:
        return Dates();
      case TypeKind::kTimestamp:
        return stored_.form == StoredField::Form::kWallClock ? LocalMicros() : Times();
      case TypeKind::kArray:
        return Lists();
      case TypeKind::kMap:
        return Maps();
      case TypeKind::kStruct:
        return Structs();
    }
  }

 private:
  template <typename Vector>
  Vector& As() const {
    return dynamic_cast<Vector&>(vector_);
  }

  // The library reads `notNull` even where `hasNulls` is false.
  void Presence() {
    std::int64_t size = 0;
    for (const ValueRun& run : runs_) size += run.size;
    vector_.resize(size);
    vector_.numElements = size;
    char* present = vector_.notNull.data();
    for (const ValueRun& run : runs_) {
      if (run.array == nullptr || !run.array->MayHaveNulls()) {
        present = std::fill_n(present, run.size, run.array != nullptr ? 1 : 0);
        continue;
      }
      const std::uint8_t* bits = run.array->buffers[0]->data();
      for (std::int64_t i = 0; i < run.size; ++i) {
        *present++ = arrow::bit_util::GetBit(bits, run.array->offset + run.offset + i) ? 1 : 0;
      }
    }
    vector_.hasNulls = std::find(vector_.notNull.data(), present, 0) != present;
  }

  // Calls `visit(run, row)` for the runs that have an array. `row` is in the vector.
  template <typename Visit>
  void EachRun(const Visit& visit) const {
    std::int64_t row = 0;
    for (const ValueRun& run : runs_) {
      if (run.array != nullptr) visit(run, row);
      row += run.size;
    }
  }

  // Calls `visit(value, row)` for each value that is not NULL.
  template <typename T, typename Visit>
  void EachValue(const Visit& visit) const {
    const char* present = vector_.notNull.data();
    EachRun([&](const ValueRun& run, std::int64_t row) {
      const T* values = run.array->GetValues<T>(1) + run.offset;
      for (std::int64_t i = 0; i < run.size; ++i) {
        if (present[row + i] != 0) visit(values[i], row + i);
      }
    });
  }

  void Booleans() const {
    std::int8_t* values = As<orc::ByteVectorBatch>().data.data();
    EachRun([&](const ValueRun& run, std::int64_t row) {
      const std::uint8_t* bits = run.array->buffers[1]->data();
      for (std::int64_t i = 0; i < run.size; ++i) {
        values[row + i] = arrow::bit_util::GetBit(bits, run.array->offset + run.offset + i) ? 1 : 0;
      }
    });
  }

  template <typename T>
  void Numbers(T* values) const {
    EachRun([&](const ValueRun& run, std::int64_t row) {
      std::copy_n(run.array->GetValues<T>(1) + run.offset, run.size, values + row);
    });
  }

  void Decimals() const {
    struct Words {
      std::uint64_t low;
      std::int64_t high;
    };
    if (type_.precision <= kLongDigits) {
      std::int64_t* values = As<orc::Decimal64VectorBatch>().values.data();
      EachValue<Words>([&](Words words, std::int64_t row) {
        values[row] = static_cast<std::int64_t>(words.low);
      });
    } else {
      orc::Int128* values = As<orc::Decimal128VectorBatch>().values.data();
      EachValue<Words>(
          [&](Words words, std::int64_t row) { values[row] = {words.high, words.low}; });
    }
  }

  void Dates() const {
    std::int64_t* days = As<orc::LongVectorBatch>().data.data();
    EachValue<std::int32_t>(
        [&](std::int32_t day, std::int64_t row) { days[row] = ToHybridDay(day); });
  }

  // The nanoseconds count forwards, also before 1970: Java throws on negative ones.
  void LocalMicros() const {
    auto& micros = As<orc::LongVectorBatch>().data;
    EachValue<std::int64_t>([&](std::int64_t instant, std::int64_t row) {
      micros[row] = clock_.local_zone.ToLocal(instant);
    });
  }

  void Times() const {
    const StoredTime& times = stored_.is_time() ? clock_.instants : clock_.times;
    auto& vector = As<orc::TimestampVectorBatch>();
    EachValue<std::int64_t>([&](std::int64_t instant, std::int64_t row) {
      const std::int64_t stored = times.Store(instant);
      vector.data[row] = FloorDivide(stored, kMicrosPerSecond);
      vector.nanoseconds[row] = (stored - (vector.data[row] * kMicrosPerSecond)) * 1000;
    });
  }

  void Strings() const {
    auto& vector = As<orc::StringVectorBatch>();
    EachRun([&](const ValueRun& run, std::int64_t row) {
      const std::int32_t* offsets = run.array->GetValues<std::int32_t>(1) + run.offset;
      // The library leaves the bytes alone, but takes a null pointer for a missing value.
      const char* bytes = run.array->GetValues<char>(2, 0);
      char* base = const_cast<char*>(bytes != nullptr ? bytes : "");
      for (std::int64_t i = 0; i < run.size; ++i) {
        vector.data[row + i] = base + offsets[i];
        vector.length[row + i] = offsets[i + 1] - offsets[i];
      }
    });
  }

  // Arrow lets a NULL list have elements, which ORC would give to the next list.
  Runs Elements(orc::DataBuffer<std::int64_t>& ends) const {
    Runs elements;
    std::int64_t row = 0;
    ends[0] = 0;
    for (const ValueRun& run : runs_) {
      for (std::int64_t i = 0; i < run.size; ++i, ++row) {
        ends[row + 1] = ends[row];
        if (run.array == nullptr || vector_.notNull[row] == 0) continue;
        const std::int32_t* offsets = run.array->GetValues<std::int32_t>(1) + run.offset + i;
        Extend(elements, {run.array->child_data[0].get(), offsets[0], offsets[1] - offsets[0]});
        ends[row + 1] += offsets[1] - offsets[0];
      }
    }
    return elements;
  }

  void Child(const Runs& runs, std::size_t index, orc::ColumnVectorBatch& vector) const {
    Column(runs, type_.children[index].type, stored_.children[index], clock_, vector).Convert();
  }

  void Lists() const {
    auto& vector = As<orc::ListVectorBatch>();
    Child(Elements(vector.offsets), 0, *vector.elements);
  }

  void Maps() const {
    auto& vector = As<orc::MapVectorBatch>();
    const Runs entries = Elements(vector.offsets);
    Child(FieldRuns(entries, 0), 0, *vector.keys);
    Child(FieldRuns(entries, 1), 1, *vector.elements);
  }

  // The fields of a NULL struct must be NULL too, or the library writes their values.
  void Structs() const {
    Runs structs;
    std::int64_t row = 0;
    for (const ValueRun& run : runs_) {
      for (std::int64_t i = 0; i < run.size; ++i, ++row) {
        Extend(structs, {vector_.notNull[row] != 0 ? run.array : nullptr, run.offset + i, 1});
      }
    }
    const auto& fields = As<orc::StructVectorBatch>().fields;
    for (std::size_t i = 0; i < fields.size(); ++i) Child(FieldRuns(structs, i), i, *fields[i]);
  }

  std::span<const ValueRun> runs_;
  const Type& type_;
  const StoredField& stored_;
  const OrcClock& clock_;
  orc::ColumnVectorBatch& vector_;
};

}  // namespace

OrcClock::OrcClock(const TimeZone& zone, TimeZone local_zone)
    : stripe_zone(StripeZone(zone).name()),
      times(zone, StripeZone(zone)),
      local_zone(std::move(local_zone)) {}

std::unique_ptr<orc::Type> OrcRowType(std::span<const Field> columns,
                                      std::span<const StoredField> stored) {
  auto row = orc::createStructType();
  for (const auto& [column, own] : std::views::zip(columns, stored))
    row->addStructField(own.name.empty() ? column.name : own.name, OrcType(column.type, own));
  return row;
}

void FillOrcVector(std::span<const ValueRun> runs, const Type& type, const StoredField& stored,
                   const OrcClock& clock, orc::ColumnVectorBatch& vector) {
  Column(runs, type, stored, clock, vector).Convert();
}

}  // namespace skep
