#include "skep/format/parquet/file_schema.h"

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

NodeVector MakeNodes(std::span<const Field> fields);

NodePtr MakeNode(const std::string& name, const Type& type,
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
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case TypeKind::kBinary:
      return leaf(Physical::BYTE_ARRAY);
    case TypeKind::kDate:
      return leaf(Physical::INT32, LogicalType::Date());
    case TypeKind::kTimestamp:
      return leaf(Physical::INT96);
    case TypeKind::kArray:
      return repeated("list", {MakeNode("element", type.children[0].type)}, LogicalType::List());
    case TypeKind::kMap:
      return repeated("key_value",
                      {MakeNode("key", type.children[0].type, Repetition::REQUIRED),
                       MakeNode("value", type.children[1].type)},
                      LogicalType::Map());
    case TypeKind::kStruct:
      return GroupNode::Make(name, repetition, MakeNodes(type.children));
  }
  std::unreachable();
}

NodeVector MakeNodes(std::span<const Field> fields) {
  NodeVector nodes;
  for (const Field& field : fields) nodes.push_back(MakeNode(field.name, field.type));
  return nodes;
}

}  // namespace

NodePtr ParquetFileSchema(std::span<const Field> columns) {
  return GroupNode::Make("spark_schema", Repetition::REQUIRED, MakeNodes(columns));
}

}  // namespace skep
