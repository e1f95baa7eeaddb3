#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <string>
#include "skep/base/result.h"
#include "skep/format/envelope/connect_type.h"
#include "skep/format/envelope/record_shape.h"
#include "skep/format/json/json_view.h"

// Where each kind of envelope has its parts.
namespace skep {

struct Change {
  static constexpr std::string_view kInsert = "insert";

  std::string_view op = kInsert;  // Or "update" or "delete".
  std::optional<std::int64_t> time_ms;
  std::string_view key;          // Of the member that holds the rows. Empty if the record is one.
  std::optional<JsonView> rows;  // One, or an array of them. None in a notice, such as DDL.
};

// The parts of a record that Kafka Connect has wrapped, which has these two keys and no other.
struct ConnectRecord {
  static std::optional<ConnectRecord> Of(JsonView record);

  JsonView schema;
  JsonView payload;
};

// The part of a record's schema that describes a new row. Null if it has none.
const ConnectType* RowSchemaIn(Envelope envelope, const ConnectType& record);

// The table that a record is about, as "database.schema.table", with the parts that it gives. Empty
// if it names no table. `record` is without Connect's wrapping.
std::string SourceTableOf(Envelope envelope, JsonView record);

// `record` is without Connect's wrapping. A notice must have more of its envelope's members than
// its kind, lest a plain record be skipped as one. Fails with kBadInput.
Result<Change> ReadChange(Envelope envelope, JsonView record);

}  // namespace skep
