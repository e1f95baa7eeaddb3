#include "skep/format/parquet/file_schema.h"

#include <ranges>
#include <string>
#include <utility>

#include <arrow/type.h>
#include <parquet/schema.h>

namespace skep {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using Physical = parquet::Type;

NodeVector MakeNodes(std::span<const Field> fields, std::span<const StoredField> stored);

std::shared_ptr<const LogicalType> TimestampType(const StoredField& stored) {
  auto unit = LogicalType::TimeUnit::MICROS;
  if (stored.ticks_per_second < kMicrosPerSecond) unit = LogicalType::TimeUnit::MILLIS;
  if (stored.ticks_per_second > kMicrosPerSecond) unit = LogicalType::TimeUnit::NANOS;
  // Older readers know only the converted type, which Arrow and Spark set for wall clocks too.
  return LogicalType::Timestamp(stored.form == StoredField::Form::kInstant, unit,
                                /*is_from_converted_type=*/false,
                                /*force_set_converted_type=*/true);
}

NodePtr MakeNode(const std::string& name, const Type& type, const StoredField& stored,
                 Repetition::type repetition = Repetition::OPTIONAL) {
  const auto leaf = [&](Physical::type physical,
                        std::shared_ptr<const LogicalType> logical = LogicalType::None(),
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, std::move(logical), physical,
                                                length);
  };
  const auto repeated = [&](const std::string& entry, const NodeVector& fields,
                            std::shared_ptr<const LogicalType> logical) {
    return GroupNode::Make(name, repetition, {GroupNode::Make(entry, Repetition::REPEATED, fields)},
                           std::move(logical));
  };
  switch (type.kind) {
    case TypeKind::kBoolean:
      return leaf(Physical::BOOLEAN);
    case TypeKind::kTinyInt:
      return leaf(Physical::INT32, LogicalType::Int(8, true));
    case TypeKind::kSmallInt:
      return leaf(Physical::INT32, LogicalType::Int(16, true));
    case TypeKind::kInt:
      return leaf(Physical::INT32);
    case TypeKind::kBigInt:
      return leaf(Physical::INT64);
    case TypeKind::kFloat:
      return leaf(Physical::FLOAT);
    case TypeKind::kDouble:
      return leaf(Physical::DOUBLE);
    case TypeKind::kDecimal:
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY, LogicalType::Decimal(type.precision, type.scale),
                  arrow::DecimalType::DecimalSize(type.precision));
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
      if (stored.form == StoredField::Form::kUnmarkedBytes) return leaf(Physical::BYTE_ARRAY);
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case TypeKind::kBinary:
      if (stored.form == StoredField::Form::kUuid) {
        return parquet::schema::PrimitiveNode::Make(name, repetition, LogicalType::UUID(),
                                                    Physical::FIXED_LEN_BYTE_ARRAY, kUuidBytes);
      }
      return leaf(Physical::BYTE_ARRAY);
    case TypeKind::kDate:
      return leaf(Physical::INT32, LogicalType::Date());
    case TypeKind::kTimestamp:
      return stored.is_time() ? leaf(Physical::INT64, TimestampType(stored))
                              : leaf(Physical::INT96);
    case TypeKind::kTimestampNtz:
      return leaf(Physical::INT64, TimestampType({.form = StoredField::Form::kWallClock}));
    case TypeKind::kArray:
      return repeated("list", {MakeNode("element", type.children[0].type, stored.children[0])},
                      LogicalType::List());
    case TypeKind::kMap:
      return repeated(
          "key_value",
          {MakeNode("key", type.children[0].type, stored.children[0], Repetition::REQUIRED),
           MakeNode("value", type.children[1].type, stored.children[1])},
          LogicalType::Map());
    case TypeKind::kStruct:
      return GroupNode::Make(name, repetition, MakeNodes(type.children, stored.children));
  }
  std::unreachable();
}

NodeVector MakeNodes(std::span<const Field> fields, std::span<const StoredField> stored) {
  NodeVector nodes;
  for (const auto& [field, own] : std::views::zip(fields, stored))
    nodes.push_back(MakeNode(own.name.empty() ? field.name : own.name, field.type, own));
  return nodes;
}

}  // namespace

NodePtr ParquetFileSchema(std::span<const Field> columns, std::span<const StoredField> stored) {
  return GroupNode::Make("spark_schema", Repetition::REQUIRED, MakeNodes(columns, stored));
}

}  // namespace skep
