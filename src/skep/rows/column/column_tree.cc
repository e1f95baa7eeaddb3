#include "skep/rows/column/column_tree.h"

#include <algorithm>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include "skep/rows/record_limit.h"

namespace skep {
namespace {

std::string PrefixOf(const ColumnTree& column) {
  return column.name.empty() ? "" : column.name + ".";
}

void ReportFields(const ColumnTree& column, DecodedRows& rows) {
  if (column.fields) column.fields->ReportUnknown(PrefixOf(column), rows.unknown_fields);
  for (std::size_t i = 0; i < column.children.size(); ++i) {
    if (column.kind == TypeKind::kStruct && !column.fields->Mentioned(i)) {
      rows.absent_fields.push_back(column.children[i].name);
    }
    ReportFields(column.children[i], rows);
  }
}

template <typename T>
bool SortAndFindEqual(std::vector<T>& values) {
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) != values.end();
}

}  // namespace

ColumnTree::ColumnTree(ColumnBuilder& column, const TypeNames& names, std::string dotted_name)
    : builder(&column),
      kind(column.type().kind),
      item_weight(ItemWeight(column.type())),
      name(std::move(dotted_name)) {
  const std::vector<Field>& members = column.type().children;
  children.reserve(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    children.emplace_back(column.children()[i], names.children[i],
                          PrefixOf(*this) + members[i].name);
  }
  if (names.matcher)
    fields = std::make_unique<FieldIndex>(*names.matcher, members.size(), name.empty());
}

DecodedRows ColumnTree::Finish(std::shared_ptr<arrow::Schema> schema) const {
  DecodedRows rows;
  ReportFields(*this, rows);
  arrow::ArrayDataVector columns;
  columns.reserve(children.size());
  for (const ColumnTree& column : children) columns.push_back(column.builder->Finish());
  rows.batch = arrow::RecordBatch::Make(std::move(schema), builder->length(), std::move(columns));
  return rows;
}

bool HasDuplicates(const ColumnBuilder& column, std::int64_t begin) {
  if (IsNested(column.type())) {
    std::vector<std::string> identities;
    for (std::int64_t i = begin; i < column.length(); ++i) {
      column.AppendIdentity(i, identities.emplace_back());
    }
    return SortAndFindEqual(identities);
  }
  constexpr std::int64_t kFewValues = 6;
  if (column.length() - begin <= kFewValues) {
    for (std::int64_t i = begin + 1; i < column.length(); ++i) {
      const std::string_view value = column.BytesAt(i);
      for (std::int64_t other = begin; other < i; ++other) {
        if (value == column.BytesAt(other)) return true;
      }
    }
    return false;
  }
  // Kept between calls, since there is one for every map.
  thread_local std::vector<std::string_view> values;
  values.clear();
  for (std::int64_t i = begin; i < column.length(); ++i) values.push_back(column.BytesAt(i));
  return SortAndFindEqual(values);
}

}  // namespace skep
