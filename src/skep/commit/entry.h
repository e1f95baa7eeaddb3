#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/base/units.h"
#include "skep/catalog/metastore_table.h"
#include "skep/commit/head.h"
#include "skep/commit/streams.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/path.h"
#include "skep/storage/store.h"

namespace skep {

// The values of Entry::operation. They describe a commit to people; publishing goes by the other
// fields alone, so an operation that this version does not know is no obstacle.
namespace operation {
inline constexpr std::string_view kCreate = "create";
inline constexpr std::string_view kIdentify = "identify";
inline constexpr std::string_view kConfig = "config";
inline constexpr std::string_view kAlter = "alter";
inline constexpr std::string_view kAppend = "append";
inline constexpr std::string_view kIngest = "ingest";
inline constexpr std::string_view kOverwrite = "overwrite";
inline constexpr std::string_view kCompact = "compact";
inline constexpr std::string_view kComplete = "complete";
inline constexpr std::string_view kDropPartitions = "drop-partitions";
inline constexpr std::string_view kDropTable = "drop-table";
inline constexpr std::string_view kTruncate = "truncate";
inline constexpr std::string_view kRename = "rename";
inline constexpr std::string_view kUndo = "undo";
inline constexpr std::string_view kRepair = "repair";
inline constexpr std::string_view kVacuum = "vacuum";
inline constexpr std::string_view kAbandon = "abandon";
inline constexpr std::string_view kSettle = "settle";
}  // namespace operation

// A file's `path` is below the table. In a partition that lies elsewhere it is whole, and `folder`
// is the directory that the file would have had below the table.

// A file that a commit can add. It is only a value: one that no commit names is never seen.
struct StagedFile {
  std::string path;    // Never used twice.
  std::string staged;  // Its name in the transaction's directory.
  std::int64_t rows = 0;
  FileIdentity identity;
  // Set for a file that exists already and stays where it is until the commit point: a whole
  // path, or one below the state directory.
  std::string source;
  std::string folder;
  std::string copy_of;  // The path of a removed file that this one repeats in a new location.
  // On an object store, `source` has been copied to the staged file, and is among the absorbed.
  bool source_copied = false;

  bool moves_in() const { return !source.empty() && !source_copied; }
  bool operator==(const StagedFile&) const = default;
};

// A file of the table as it was listed.
struct TableFile {
  std::string path;
  FileIdentity identity;
  std::string folder;
  // The rest is for a file that is removed.
  bool left_behind = false;  // It waits where it is, for queries that are running.
  std::string kept;  // On an object store, the name of its copy in the transaction's directory.
  std::string merged_into;  // In a compaction, the `staged` name of the file that has its rows.

  bool operator==(const TableFile&) const = default;
};

// These begin names in a transaction's directory.
inline constexpr std::string_view kKeptPrefix = "kept-";
inline constexpr std::string_view kGuardPrefix = "guard-";

// The partition's name, followed by any sub-directories.
std::string FolderOf(const auto& file) {
  return IsWhole(file.path) ? file.folder : ParentOf(file.path);
}

// Who may use the directory of a partition, or of a folder in one.
struct FolderAccess {
  std::string folder;
  Access access;

  bool operator==(const FolderAccess&) const = default;
};

// The next offset to read in each Kafka partition.
using Offsets = std::map<std::int32_t, std::int64_t>;

// How far one Kafka partition has got in time.
struct PartitionClock {
  std::int32_t partition = 0;
  Time event;     // The latest among its rows.
  Time advanced;  // When a commit last had such a row.

  bool operator==(const PartitionClock&) const = default;
};

// The last record that was read of one Kafka partition. If the broker has another at that offset,
// its log is no longer the one that the offsets count.
struct RecordMark {
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::int32_t leader_epoch = 0;  // -1 if the broker has none.
  std::uint32_t checksum = 0;     // Of the record's time, key and value.

  bool operator==(const RecordMark&) const = default;
};

// How a topic's records become rows, so that a restart makes the same ones.
struct TopicFeed {
  // By the flag's name and the key or column that it is for, as in "timezone" or "derive dt".
  Properties flags;
  std::string zone;  // In effect, by whatever means. Empty if there is none, or no use for one.
  bool has_rows = false;           // Until then, the flags may change freely.
  bool has_untried_names = false;  // No record has shown yet that the flags misspell no field.
  std::string source_table;        // That its changes have named, unless a flag chooses among them.

  bool operator==(const TopicFeed&) const = default;
};

struct TopicPosition {
  std::string cluster;
  std::string topic;
  std::string topic_id;  // Empty if the broker has none.
  Offsets offsets;
  std::string
      why_offsets_unsure;  // Why `offsets` may not match the table's rows; empty if they do.
  // A few files of the latest commit with rows. If all are gone, the table may have been restored.
  std::vector<std::string> latest_files;
  std::vector<PartitionClock> clocks;  // Kept only under --complete-after.
  std::vector<RecordMark> marks;       // By partition.
  TopicFeed feed;
  std::string brokers;  // Where its latest records came from, for an undo to ask.

  bool operator==(const TopicPosition&) const = default;
};

// A partition of the table that ingest has yet to complete, or to complete again after late rows.
struct OpenPartition {
  std::string path;
  Time end;                 // Of its period.
  std::int64_t commit = 0;  // The last that added rows, and its time.
  Time written;
  bool marked = false;  // Its _SUCCESS covers that commit, and only merging is left.

  bool operator==(const OpenPartition&) const = default;
};

// A file of bad records that an undo hides, or shows again. No name is used twice.
struct RejectsMove {
  std::string from;  // Both are below the state directory.
  std::string to;

  bool operator==(const RejectsMove&) const = default;
};

// All that a writer must know about the past. Every entry carries it whole, which is why old
// entries can go.
struct TableState {
  std::string id;
  std::string location;
  std::vector<std::string> former_locations;  // The last few.
  FileIdentity marker;                        // Of the marker in the table's directory.
  FileIdentity former_marker;  // Of the one that it replaces when the state directory moves.
  FileIdentity anchor;         // Of the anchor in the state directory.
  std::string catalog;         // Its address; empty for a table without a name.
  std::string name;
  std::string other_name;  // Another name that the catalog was seen to have for this location.
  TableDefinition definition;
  Properties settings;
  std::vector<TopicPosition> topics;
  std::string why_offsets_unsure;  // Why the table may hold rows of topics that `topics` lacks.
  std::string keys;  // The commit whose keys file holds the idempotency keys; empty for none.
  std::vector<OpenPartition> open_partitions;  // By path.
  Time completed_through;                      // Rows of a period that ends by then are late.
  std::vector<StreamBatch> batches;  // The last of each query; the latest writer comes last.
  // The last commit that set the streams back to an earlier state; 0 for none. What an ingest has
  // concluded from a state with another value no longer holds.
  std::int64_t rewound_by = 0;
  // The columns that ingest has lately added or given more fields, as one struct type, and when.
  // The catalog follows this list, since it may not keep two writers' changes apart.
  std::string grown_columns;
  Time grown_at;
  // The table was written by a skep that took UTC where no time zone was given.
  bool keeps_utc = false;

  bool operator==(const TableState&) const = default;
};

// One commit. docs/protocol.md gives the stored form.
struct Entry {
  CommitId id;
  std::string parent_txn;  // Empty for commit 0.
  std::string operation;
  Time time;
  std::string note;  // For people, like the next two.
  std::string user;
  std::string host;
  std::string idempotency_key;
  StreamBatch batch;
  std::optional<CommitId> reverts;  // The commit that this one undoes or abandons.
  bool reverts_later = false;       // It also undoes all commits after that one.

  std::vector<StagedFile> added;
  std::vector<TableFile> removed;
  Duration retain{};               // How long the removed files are kept.
  std::vector<StagedFile> guards;  // They stand in the table while its files move; see guard.h.
  // Files outside the table, by their whole paths, that the added ones stand for. They are deleted
  // once those are visible.
  std::vector<TableFile> absorbed;
  // The added files hold the rows of the removed ones, so the commit is void if one of those
  // changes before the added files are visible.
  bool same_rows = false;
  std::vector<std::string> created_partitions;  // Folders.
  std::vector<std::string> dropped_partitions;  // Their directories go if they are empty.
  // For the directories that the commit makes; the others are like their parents.
  std::vector<FolderAccess> created_access;
  std::vector<FolderAccess> dropped_access;  // For an undo.
  // In a table of a metastore, every partition that the commit touches.
  std::vector<PartitionMove> partitions;
  bool relocates = false;  // They get new directories.

  bool abandons = false;             // The added files of `reverts` are to be withdrawn.
  std::vector<std::string> aborted;  // Transactions that may no longer commit.
  std::vector<std::string> expired;  // Directories of retired files.

  std::vector<OffsetRange> consumed;
  std::vector<OffsetRange> lost;  // Gone from Kafka before they were read.
  std::int64_t tombstones = 0;
  std::int64_t skipped_records = 0;   // Those with a value, but no row.
  std::int64_t filtered_records = 0;  // Those of which a query has left no row.
  std::int64_t extra_rows = 0;        // The rows after a record's first.
  // Files of bad records, which are exposed like the added ones. Their paths are below the state
  // directory.
  std::vector<StagedFile> rejected;
  std::vector<RejectsMove> moved_rejects;
  std::int64_t late_rows = 0;
  std::vector<std::string> completed;  // The partitions that have got their _SUCCESS.

  TableState table;

  std::int64_t rows() const;
  std::int64_t rejects() const;
  // The consumed offsets that held no record: transaction markers, aborted records, and those that
  // Kafka has compacted away.
  std::int64_t empty_offsets() const;
  std::optional<CommitId> parent() const;
  bool rewinds() const { return id.number > 0 && table.rewound_by == id.number; }
  bool operator==(const Entry&) const = default;
};

// Fails with kRefused, and names the path, if an entry could not hold it.
Result<void> CheckLoggable(const std::string& path);
// Fails with kRefused for text that is not UTF-8.
Result<std::string> ToJson(const Entry& entry);
// Fails with kCorrupt, or with kRefused for an entry that needs a later version of skep.
Result<Entry> ParseEntry(std::string_view json);

}  // namespace skep
