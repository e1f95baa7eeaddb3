#include "skep/compact/parquet/group_key.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>

#include "skep/compact/parquet/field_ids.h"
#include "skep/thrift/wire.h"

namespace skep::parquet_merge {
namespace {

using thrift::Struct;

std::string KeyOf(const thrift::Value& pair) {
  return pair.As<Struct>().Or<std::string>(key_value_field::kKey, "");
}

// pandas notes the range of the row numbers that it did not store. Readers ignore a range whose
// length is not the file's.
void ForgetRowNumbers(std::string& pandas) {
  const std::size_t range = pandas.find(R"({"kind": "range")");
  const std::size_t start = pandas.find(R"("start": )", range);
  if (start != std::string::npos) pandas.erase(start, pandas.find('}', start) - start);
}

// The schema's own keys are copies of the footer's, that of pandas among them.
arrow::Result<std::string> WithoutKeys(const std::string& arrow_schema) {
  ARROW_ASSIGN_OR_RAISE(std::string bytes,
                        arrow::Result<std::string>(arrow::util::base64_decode(arrow_schema)));
  arrow::io::BufferReader input(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  ARROW_ASSIGN_OR_RAISE(const auto schema, arrow::ipc::ReadSchema(&input, &dictionaries));
  ARROW_ASSIGN_OR_RAISE(const auto bare, arrow::ipc::SerializeSchema(*schema->RemoveMetadata()));
  return bare->ToString();
}

}  // namespace

bool HasIndexOnlyInFooter(const Struct& fields) {
  return std::ranges::any_of(
      fields.Items(file_field::kKeyValues, thrift::Type::kStruct), [](const thrift::Value& pair) {
        return KeyOf(pair) == "pandas" && pair.As<Struct>()
                                              .Or<std::string>(key_value_field::kValue, "")
                                              .contains(R"({"kind": "range", "name": ")");
      });
}

std::string GroupKey(Struct fields) {
  if (fields.Items(file_field::kKeyValues, thrift::Type::kStruct).empty()) {
    fields.Erase(file_field::kKeyValues);
    return thrift::ToCompact(fields);
  }
  auto& pairs = fields.Find<thrift::List>(file_field::kKeyValues)->items;
  std::ranges::stable_sort(pairs, {}, KeyOf);
  if (std::ranges::contains(pairs, "pandas", KeyOf)) {
    for (thrift::Value& pair : pairs) {
      auto* value = pair.As<Struct>().Find<std::string>(key_value_field::kValue);
      if (value == nullptr) continue;
      if (KeyOf(pair) == "pandas") ForgetRowNumbers(*value);
      if (KeyOf(pair) == "ARROW:schema") *value = WithoutKeys(*value).ValueOr(*value);
    }
  }
  return thrift::ToCompact(fields);
}

}  // namespace skep::parquet_merge
