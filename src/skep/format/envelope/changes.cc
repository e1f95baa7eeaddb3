#include "skep/format/envelope/changes.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/envelope/outline.h"

namespace skep {
namespace {

constexpr std::string_view kUpdate = "update";
constexpr std::string_view kDelete = "delete";
// An earlier time is a zero for "unknown", or is counted in seconds.
constexpr std::int64_t kEarliestChangeMs = 100'000'000'000;

// The members that any of the envelopes gives a meaning.
struct EnvelopeMembers {
  explicit EnvelopeMembers(JsonView whole) : record(whole) {
    if (!record.is_object()) return;
    using Slot = std::pair<std::string_view, std::optional<JsonView>*>;
    const auto slots = std::to_array<Slot>({
        {"op", &op},
        {"before", &before},
        {"after", &after},
        {"source", &source},
        {"ts_ms", &ts_ms},
        {"type", &type},
        {"data", &data},
        {"database", &database},
        {"isDdl", &is_ddl},
        {"es", &es},
        {"ts", &ts},
    });
    record.ForEachMember([&](std::string_view key, JsonView value) {
      for (const auto& [name, slot] : slots) {
        if (name != key) continue;
        if (*slot) repeated = name;
        *slot = value;
      }
      return true;
    });
  }

  // For a record that was taken for one of `envelope`.
  Failure Refuse(Envelope envelope, std::string_view why) const {
    const Envelope other = RecordOutline::Of(record).Recognise();
    return Fail(ErrorCode::kBadInput,
                fmt::format("{} does not fit --envelope {}: {}", Quote(record.Text()),
                            NameOf(envelope), why),
                other == Envelope::kNone || other == envelope
                    ? ""
                    : fmt::format("pass --envelope {}", NameOf(other)));
  }

  JsonView record;
  std::optional<JsonView> op, before, after, source, ts_ms, type, data, database, is_ddl, es, ts;
  std::string_view repeated;
};

// In milliseconds, of which each of the value's units has `unit_ms`.
std::optional<std::int64_t> ChangeTimeIn(const std::optional<JsonView>& value,
                                         std::int64_t unit_ms = 1) {
  const auto units = value ? ParseInteger(value->String()) : std::nullopt;
  std::int64_t ms = 0;
  if (!units || __builtin_mul_overflow(*units, unit_ms, &ms) || ms < kEarliestChangeMs)
    return std::nullopt;
  return ms;
}

Failure Truncation() {
  return Fail(ErrorCode::kBadInput,
              "the record says that the source's table was truncated, and names no rows",
              "a plain table cannot apply that; if the earlier rows are to stay, set it aside");
}

Result<Change> ReadDebezium(const EnvelopeMembers& members) {
  if (!members.op) return members.Refuse(Envelope::kDebezium, R"(it has no "op")");
  const std::string op = members.op->String();
  if (op == "m" && members.source) return Change();
  if (op == "t") return Truncation();
  Change change{.key = "after", .rows = members.after};
  if (op == "u") {
    change.op = kUpdate;
  } else if (op == "d") {
    change = {.op = kDelete, .key = "before", .rows = members.before};
  } else if (op != "c" && op != "r") {
    return members.Refuse(Envelope::kDebezium, R"(its "op" is )" + Quote(op));
  }
  if (!change.rows || !change.rows->is_object())
    return members.Refuse(Envelope::kDebezium,
                          fmt::format("it has no row in {}", Quote(change.key)));
  if (members.source) change.time_ms = ChangeTimeIn(members.source->Find("ts_ms"));
  // Some connectors give a snapshot's rows a zero. They are as of when they were read.
  if (!change.time_ms && op == "r") change.time_ms = ChangeTimeIn(members.ts_ms);
  return change;
}

Result<Change> ReadCanal(const EnvelopeMembers& members) {
  if (!members.type) return members.Refuse(Envelope::kCanal, R"(it has no "type")");
  const std::string type = ToLower(members.type->String());
  if (type == "truncate") return Truncation();
  // A QUERY is the statement behind the changes that follow it.
  if (members.is_ddl && (type == "query" || members.is_ddl->Text() == "true")) return Change();
  Change change{.time_ms = ChangeTimeIn(members.es), .key = "data", .rows = members.data};
  if (type == kUpdate || type == kDelete) {
    change.op = type == kUpdate ? kUpdate : kDelete;
  } else if (type != Change::kInsert) {
    return members.Refuse(Envelope::kCanal, R"(its "type" is )" + Quote(members.type->String()));
  }
  if (!change.rows || !change.rows->is_array() ||
      !change.rows->ForEachElement([](JsonView row) { return row.is_object(); }))
    return members.Refuse(Envelope::kCanal, R"(it has no array of rows in "data")");
  return change;
}

Result<Change> ReadMaxwell(const EnvelopeMembers& members) {
  if (!members.type) return members.Refuse(Envelope::kMaxwell, R"(it has no "type")");
  const std::string type = members.type->String();
  const bool is_notice = type.starts_with("table-") || type.starts_with("database-") ||
                         type == "bootstrap-start" || type == "bootstrap-complete";
  if (is_notice && members.database) return Change();
  Change change{.time_ms = ChangeTimeIn(members.ts, 1000), .key = "data", .rows = members.data};
  if (type == kUpdate || type == kDelete) {
    change.op = type == kUpdate ? kUpdate : kDelete;
  } else if (type != Change::kInsert && type != "bootstrap-insert") {
    return members.Refuse(Envelope::kMaxwell, R"(its "type" is )" + Quote(type));
  }
  if (!change.rows || !change.rows->is_object())
    return members.Refuse(Envelope::kMaxwell, R"(it has no row in "data")");
  return change;
}

}  // namespace

std::optional<ConnectRecord> ConnectRecord::Of(JsonView record) {
  std::optional<JsonView> schema;
  std::optional<JsonView> payload;
  const auto take = [&](std::string_view key, JsonView value) {
    std::optional<JsonView>& slot = key == "schema" ? schema : payload;
    if (slot || (key != "schema" && key != "payload")) return false;
    slot = value;
    return true;
  };
  if (!record.is_object() || !record.ForEachMember(take) || !schema || !payload ||
      !(schema->is_object() || schema->is_null()))
    return std::nullopt;
  return ConnectRecord{.schema = *schema, .payload = *payload};
}

const ConnectType* RowSchemaIn(Envelope envelope, const ConnectType& record) {
  if (envelope <= Envelope::kConnect) return &record;
  std::size_t guess = 0;
  const ConnectType* const rows =
      record.FindField(envelope == Envelope::kDebezium ? "after" : "data", guess);
  if (rows == nullptr || envelope != Envelope::kCanal) return rows;
  return rows->children.empty() ? nullptr : &rows->children.front();
}

std::string SourceTableOf(Envelope envelope, JsonView record) {
  if (!record.is_object()) return {};
  const auto holder = envelope == Envelope::kDebezium ? record.Find("source") : record;
  if (!holder || !holder->is_object()) return {};
  std::string database;
  std::string schema;
  std::string table;
  holder->ForEachMember([&](std::string_view key, JsonView value) {
    if (value.is_null()) return true;
    if (key == "table" || key == "collection") {
      table = value.String();
    } else if (key == "db" || key == "database") {
      database = value.String();
    } else if (key == "schema" || key == "keyspace") {
      schema = value.String();
    }
    return true;
  });
  if (table.empty()) return {};
  return (database.empty() ? "" : database + ".") + (schema.empty() ? "" : schema + ".") + table;
}

Result<Change> ReadChange(Envelope envelope, JsonView record) {
  if (record.is_null()) return Change();  // A tombstone, as a dump of a topic has it.
  if (envelope <= Envelope::kConnect) {
    if (record.is_object()) return Change{.rows = record};
    return Fail(ErrorCode::kBadInput, "the payload " + Quote(record.Text()) + " is not a struct");
  }
  const EnvelopeMembers members(record);
  if (!members.repeated.empty())
    return members.Refuse(envelope, fmt::format("it has {} twice", Quote(members.repeated)));
  if (envelope == Envelope::kDebezium) return ReadDebezium(members);
  return envelope == Envelope::kCanal ? ReadCanal(members) : ReadMaxwell(members);
}

}  // namespace skep
