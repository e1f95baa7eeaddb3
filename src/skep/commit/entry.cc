#include "skep/commit/entry.h"

#include <algorithm>
#include <type_traits>

#include <nlohmann/json.hpp>

#include "skep/base/text.h"
#include "skep/schema/serde.h"

namespace skep {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;
constexpr const char* kMetastoreFeature = "metastore";
constexpr const char* kRejectsFeature = "rejects";
constexpr const char* kBatchesFeature = "batches";
constexpr const char* kFeedsFeature = "feeds";
constexpr const char* kGuardsFeature = "guards";
constexpr const char* kRewindsFeature = "rewinds";
constexpr const char* kKindsFeature = "kinds";
// Stored even when it is false: its absence shows an entry of a skep that did not know it.
constexpr const char* kKeepsUtc = "keeps_utc";

// Whether the table or a partition is of a kind that the first release would take for another.
bool HasLaterKind(const Entry& entry) {
  const TableDefinition& table = entry.table.definition;
  const auto is_foreign = [](const PartitionMove& move) {
    return !HasWrittenFormat(move.own.AppliedTo({}));
  };
  return !HasWrittenFormat(table) || !table.sort_columns.empty() ||
         HasKind(table.columns, TypeKind::kTimestampNtz) ||
         HasKind(table.partition_keys, TypeKind::kTimestampNtz) ||
         std::ranges::any_of(entry.partitions, is_foreign);
}

// Each Describe lists a struct's stored fields once, for both directions. A field with its default
// value is left out.
void Describe(FileIdentity& value, auto&& field) {
  field("size", value.size);
  field("modified_ns", value.modified_ns);
  field("id", value.id);
}

void Describe(StagedFile& value, auto&& field) {
  field("path", value.path);
  field("staged", value.staged);
  field("rows", value.rows);
  field("identity", value.identity);
  field("source", value.source);
  field("folder", value.folder);
  field("copy_of", value.copy_of);
  field("source_copied", value.source_copied);
}

void Describe(TableFile& value, auto&& field) {
  field("path", value.path);
  field("identity", value.identity);
  field("folder", value.folder);
  field("left_behind", value.left_behind);
  field("kept", value.kept);
  field("merged_into", value.merged_into);
}

void Describe(FolderAccess& value, auto&& field) {
  field("folder", value.folder);
  field("owner", value.access.owner);
  field("group", value.access.group);
  field("mode", value.access.mode);
  field("acl", value.access.acl);
}

void Describe(PartitionMove& value, auto&& field) {
  field("name", value.name);
  field("from", value.from);
  field("to", value.to);
  field("format", value.own.format);
  field("serde_properties", value.own.serde_properties);
}

void Describe(PartitionClock& value, auto&& field) {
  field("partition", value.partition);
  field("event_ms", value.event);
  field("advanced_ms", value.advanced);
}

void Describe(OpenPartition& value, auto&& field) {
  field("path", value.path);
  field("end_ms", value.end);
  field("commit", value.commit);
  field("written_ms", value.written);
  field("marked", value.marked);
}

void Describe(RecordMark& value, auto&& field) {
  field("partition", value.partition);
  field("offset", value.offset);
  field("leader_epoch", value.leader_epoch);
  field("checksum", value.checksum);
}

void Describe(TopicFeed& value, auto&& field) {
  field("flags", value.flags);
  field("zone", value.zone);
  field("has_rows", value.has_rows);
  field("has_untried_names", value.has_untried_names);
  field("source_table", value.source_table);
}

void Describe(TopicPosition& value, auto&& field) {
  field("cluster", value.cluster);
  field("topic", value.topic);
  field("topic_id", value.topic_id);
  field("offsets", value.offsets);
  field("witnesses", value.latest_files);
  field("clocks", value.clocks);
  field("marks", value.marks);
  field("feed", value.feed);
  field("brokers", value.brokers);
  field("doubt", value.why_offsets_unsure);
}

void Describe(OffsetRange& value, auto&& field) {
  field("topic", value.topic);
  field("partition", value.partition);
  field("from", value.from);
  field("to", value.to);
}

void Describe(StreamBatch& value, auto&& field) {
  field("query", value.query);
  field("number", value.number);
}

void Describe(RejectsMove& value, auto&& field) {
  field("from", value.from);
  field("to", value.to);
}

void Describe(TableState& value, auto&& field) {
  field("id", value.id);
  field("location", value.location);
  field("former_locations", value.former_locations);
  field("marker", value.marker);
  field("former_marker", value.former_marker);
  field("anchor", value.anchor);
  field("catalog", value.catalog);
  field("name", value.name);
  field("twin", value.other_name);
  field("definition", value.definition);
  field("settings", value.settings);
  field("topics", value.topics);
  field("doubt", value.why_offsets_unsure);
  field("keys", value.keys);
  field("open_partitions", value.open_partitions);
  field("completed_through_ms", value.completed_through);
  field("batches", value.batches);
  field("rewound_by", value.rewound_by);
  field("grown_columns", value.grown_columns);
  field("grown_ms", value.grown_at);
}

void Describe(Entry& value, auto&& field) {
  field("commit", value.id.number);
  field("txn", value.id.txn);
  field("parent_txn", value.parent_txn);
  field("operation", value.operation);
  field("time_ms", value.time);
  field("note", value.note);
  field("user", value.user);
  field("host", value.host);
  field("idempotency_key", value.idempotency_key);
  field("batch", value.batch);
  field("reverts", value.reverts);
  field("reverts_later", value.reverts_later);
  field("added", value.added);
  field("removed", value.removed);
  field("retain_ms", value.retain);
  field("guards", value.guards);
  field("absorbed", value.absorbed);
  field("same_rows", value.same_rows);
  field("created_partitions", value.created_partitions);
  field("dropped_partitions", value.dropped_partitions);
  field("created_access", value.created_access);
  field("dropped_access", value.dropped_access);
  field("partitions", value.partitions);
  field("relocates", value.relocates);
  field("abandons", value.abandons);
  field("aborted", value.aborted);
  field("expired", value.expired);
  field("consumed", value.consumed);
  field("lost", value.lost);
  field("tombstones", value.tombstones);
  field("skipped_records", value.skipped_records);
  field("filtered_records", value.filtered_records);
  field("extra_rows", value.extra_rows);
  field("rejected", value.rejected);
  field("moved_rejects", value.moved_rejects);
  field("late_rows", value.late_rows);
  field("completed", value.completed);
  field("table", value.table);
}

template <typename T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;
template <typename T>
concept Described = requires(T value) { Describe(value, [](const char*, auto&) {}); };

template <typename T>
Json Encode(T& value) {
  if constexpr (Described<T>) {
    Json object = Json::object();
    Describe(value, [&]<typename F>(const char* name, F& member) {
      if (member != F{}) object[name] = Encode(member);
    });
    return object;
  } else if constexpr (List<T>) {
    Json array = Json::array();
    for (auto& element : value) array.push_back(Encode(element));
    return array;
  } else if constexpr (std::is_same_v<T, Time>) {
    return value.time_since_epoch().count();
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, std::optional<CommitId>>) {
    return value->ToString();
  } else if constexpr (std::is_same_v<T, TableDefinition>) {
    return Json::parse(ToJson(value));
  } else {
    return value;
  }
}

template <typename T>
void Decode(const Json& json, T& value) {
  if constexpr (Described<T>) {
    const auto& object = json.get_ref<const Json::object_t&>();
    Describe(value, [&](const char* name, auto& member) {
      if (const auto found = object.find(name); found != object.end())
        Decode(found->second, member);
    });
  } else if constexpr (List<T>) {
    for (const Json& element : json.get_ref<const Json::array_t&>()) {
      Decode(element, value.emplace_back());
    }
  } else if constexpr (std::is_same_v<T, Time> || std::is_same_v<T, Duration>) {
    value = T(Duration(json.get<std::int64_t>()));
  } else if constexpr (std::is_same_v<T, std::optional<CommitId>>) {
    value = CommitId::Parse(json.get<std::string>());
  } else if constexpr (std::is_same_v<T, TableDefinition>) {
    auto definition = ParseDefinition(json.dump());
    if (!definition) throw std::invalid_argument(definition.error().message);
    value = *std::move(definition);
  } else {
    json.get_to(value);
  }
}

std::int64_t RowsOf(const std::vector<StagedFile>& files) {
  std::int64_t total = 0;
  for (const StagedFile& file : files) total += file.rows;
  return total;
}

// An older skep would drop them, and the next restart would file rows elsewhere.
bool RemembersFlags(const TopicPosition& position) {
  return !position.feed.flags.empty() || !position.feed.zone.empty();
}

bool StaysBelow(std::string_view path) {
  const auto names = Split(path, '/');
  return !names.empty() && std::ranges::none_of(names, [](std::string_view name) {
    return name.empty() || name == "." || name == "..";
  });
}

// Publishing renames and deletes by these names, so a damaged one must not lead elsewhere.
bool IsWellFormed(const Entry& entry) {
  using std::ranges::all_of;
  const auto is_placed = [&](std::string_view path) {
    return StaysBelow(path) || (IsWhole(path) && !entry.partitions.empty());
  };
  const auto is_named = [](std::string_view name) {
    return name.empty() || (StaysBelow(name) && all_of(Split(name, '/'), [](auto segment) {
                              return segment.contains('=');
                            }));
  };
  const auto is_numbered = [](std::string_view name, std::string_view prefix) {
    return name.starts_with(prefix) && IsId(name.substr(prefix.size()));
  };
  const auto is_copy = [&](std::string_view name) {
    return name.empty() || is_numbered(name, kKeptPrefix);
  };
  const auto is_guard = [&](const StagedFile& file) {
    return is_placed(file.path) && NameOf(file.path).contains(entry.id.txn) &&
           is_numbered(file.staged, kGuardPrefix);
  };
  return IsId(entry.id.txn) && IsId(entry.table.id) &&
         (entry.id.number == 0 || IsId(entry.parent_txn)) &&
         (entry.reverts || (!entry.abandons && !entry.reverts_later)) &&
         all_of(entry.moved_rejects, StaysBelow, &RejectsMove::from) &&
         all_of(entry.moved_rejects, StaysBelow, &RejectsMove::to) &&
         (entry.table.keys.empty() || CommitId::Parse(entry.table.keys)) &&
         all_of(entry.partitions, is_named, &PartitionMove::name) &&
         all_of(entry.added, is_placed, &StagedFile::path) &&
         all_of(entry.added, IsId, &StagedFile::staged) && all_of(entry.guards, is_guard) &&
         all_of(entry.rejected, StaysBelow, &StagedFile::path) &&
         all_of(entry.rejected, IsId, &StagedFile::staged) &&
         all_of(entry.table.open_partitions, is_named, &OpenPartition::path) &&
         all_of(entry.removed, is_placed, &TableFile::path) &&
         all_of(entry.removed, is_copy, &TableFile::kept) &&
         all_of(entry.created_partitions, StaysBelow) &&
         all_of(entry.created_access,
                [](const FolderAccess& each) {
                  return each.folder.empty() || StaysBelow(each.folder);
                }) &&
         all_of(entry.dropped_partitions, StaysBelow) && all_of(entry.aborted, IsId) &&
         all_of(entry.expired, StaysBelow);
}

}  // namespace

std::int64_t Entry::rows() const { return RowsOf(added); }
std::int64_t Entry::rejects() const { return RowsOf(rejected); }

std::int64_t Entry::empty_offsets() const {
  if (consumed.empty()) return 0;
  std::int64_t offsets = 0;
  for (const OffsetRange& range : consumed) offsets += range.to - range.from;
  return offsets - (rows() - extra_rows) - rejects() - tombstones - skipped_records -
         filtered_records;
}

std::optional<CommitId> Entry::parent() const {
  if (id.number == 0) return std::nullopt;
  return CommitId{.number = id.number - 1, .txn = parent_txn};
}

Result<std::string> ToJson(const Entry& entry) {
  try {
    Entry described = entry;
    Json json = Encode(described);
    json["format"] = kFormat;
    json["requires"] = Json::array();
    if (!entry.partitions.empty()) json["requires"].push_back(kMetastoreFeature);
    if (!entry.rejected.empty()) json["requires"].push_back(kRejectsFeature);
    if (!entry.guards.empty()) json["requires"].push_back(kGuardsFeature);
    if (!entry.table.batches.empty()) json["requires"].push_back(kBatchesFeature);
    if (std::ranges::any_of(entry.table.topics, RemembersFlags))
      json["requires"].push_back(kFeedsFeature);
    if (entry.table.rewound_by > 0) json["requires"].push_back(kRewindsFeature);
    if (HasLaterKind(entry)) json["requires"].push_back(kKindsFeature);
    json["table"][kKeepsUtc] = entry.table.keeps_utc;
    return json.dump() + "\n";
  } catch (const Json::exception& error) {
    return Fail(ErrorCode::kRefused,
                std::string("a path or a setting cannot be written to the log: ") + error.what(),
                "give it a name in UTF-8");
  }
}

Result<void> CheckLoggable(const std::string& path) {
  try {
    Json(path).dump();
    return {};
  } catch (const Json::exception&) {
    return Fail(ErrorCode::kRefused, path + " has a name that is not UTF-8", "rename it");
  }
}

Result<Entry> ParseEntry(std::string_view json) {
  try {
    const Json stored = Json::parse(json);
    auto features = stored.at("requires").get<std::vector<std::string>>();
    for (const char* known : {kMetastoreFeature, kRejectsFeature, kBatchesFeature, kFeedsFeature,
                              kGuardsFeature, kRewindsFeature, kKindsFeature})
      std::erase(features, known);
    if (const int format = stored.at("format"); format != kFormat || !features.empty()) {
      return Fail(
          ErrorCode::kRefused,
          "the table's log needs a later version of skep, for " +
              (features.empty() ? "format " + std::to_string(format) : Join(features, ", ")),
          "upgrade skep");
    }
    Entry entry;
    Decode(stored, entry);
    // Commit 0 has no rows, unless it takes over from a table that was ingested.
    entry.table.keeps_utc =
        stored.at("table").value(kKeepsUtc, entry.id.number > 0 || !entry.table.topics.empty());
    if (!IsWellFormed(entry)) throw std::invalid_argument("it holds an impossible name");
    return entry;
  } catch (const std::exception& error) {
    return Fail(ErrorCode::kCorrupt, std::string("a log entry is damaged: ") + error.what(),
                "restore the state directory from a backup; or move it away, which starts a new "
                "log and leaves the table's files as they are");
  }
}

}  // namespace skep
