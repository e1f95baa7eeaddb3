#include "skep/table/kinds.h"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/format.h>

#include <set>
#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/staging_area.h"
#include "skep/schema/buckets.h"
#include "skep/schema/partition.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

struct Kind {
  std::string_view key;
  std::string_view name;
  std::string_view trouble;
};

constexpr std::string_view kLogged = "its readers trust a log of its files, which skep ignores";
constexpr Kind kAcid{"acid", "a Hive ACID table", "its readers merge base and delta directories"};
constexpr Kind kDelta{"delta", "a Delta table", kLogged};
constexpr Kind kHudi{"hudi", "a Hudi table", kLogged};
constexpr Kind kIceberg{"iceberg", "an Iceberg table", kLogged};
constexpr Kind kStream{"spark-stream", "the output of a Spark stream", kLogged};
constexpr Kind kBucketed{kOtherKind, "a bucketed table",
                         "its readers look for each row in one bucket's files"};
constexpr Kind kHandled{"handler", "a storage handler's table", "its rows are not in plain files"};
constexpr Kind kImmutable{"immutable", "an immutable table", "its owner has forbidden changes"};

struct Sign {
  std::string_view text;
  const Kind* kind;
};

constexpr auto kLogDirectories = std::to_array<Sign>({
    {"_delta_log", &kDelta},
    {".hoodie", &kHudi},
    {"_spark_metadata", &kStream},
});

constexpr std::string_view kIcebergDirectory = "metadata";
constexpr const char* kSummaryName = "_metadata";

struct PropertySign {
  std::string_view key;
  std::string_view value;  // Empty for any.
  const Kind* kind;
};

constexpr auto kProperties = std::to_array<PropertySign>({
    {"transactional", "true", &kAcid},
    {"table_type", "iceberg", &kIceberg},
    {"table_type", "delta", &kDelta},
    {"spark.sql.sources.provider", "delta", &kDelta},
    {"spark.sql.sources.provider", "hudi", &kHudi},
    {"spark.sql.sources.provider", "iceberg", &kIceberg},
    {"storage_handler", "", &kHandled},
    {"immutable", "true", &kImmutable},
});

Failure Refuse(const std::string& label, const Kind& kind, std::string evidence) {
  return Failure(Error{
      .code = ErrorCode::kRefused,
      .message = fmt::format("{} is {}: {}", label, kind.name, kind.trouble),
      .at = std::move(evidence),
      .hint = &kind == &kBucketed
                  ? "use the engine that owns it; given its name, `skep compact` merges its files"
                  : "skep works on plain tables only; use the engine that owns this one"});
}

// With the property that shows it.
std::pair<const Kind*, std::string> KindOfProperties(const Properties& properties) {
  for (const PropertySign& sign : kProperties) {
    for (const auto& [key, value] : properties) {
      if (EqualsIgnoreCase(key, sign.key) &&
          (sign.value.empty() || EqualsIgnoreCase(value, sign.value)))
        return {sign.kind, fmt::format("the property {}={}", key, value)};
    }
  }
  return {};
}

// Removes `prefix` and a run of `fewest` to `most` digits from the front of `text`.
bool TakeNumbered(std::string_view& text, std::string_view prefix, std::size_t fewest = 1,
                  std::size_t most = 20) {
  if (!text.starts_with(prefix)) return false;
  const std::string_view rest = text.substr(prefix.size());
  const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  if (digits < fewest || digits > most) return false;
  text = rest.substr(digits);
  return true;
}

// base_0000005, delta_0000001_0000001_0000, delete_delta_0000002_0000002_v0000123.
bool IsAcidDirectory(std::string_view name) {
  if (name.contains('=')) return false;
  return (TakeNumbered(name, "base_") || TakeNumbered(name, "delta_") ||
          TakeNumbered(name, "delete_delta_")) &&
         (name.empty() || name.starts_with('_'));
}

// part-00000-<uuid>_00002.c000.snappy.parquet, or a name that skep gave such a file's successor.
// Without buckets, a hyphen precedes "c000".
bool IsSparkBucket(std::string_view name) {
  const bool is_own = IsOwnFileName(name) && name.contains("_0_part-");
  const std::size_t underscore = name.rfind('_', name.find('.'));
  if (!name.contains("part-") || underscore == std::string_view::npos) return false;
  name.remove_prefix(underscore);
  return TakeNumbered(name, "_", 5) && (is_own || TakeNumbered(name, ".c", 3));
}

// 000000_0, 000000_0_copy_1, 000000_0.gz.
bool MayBeHiveBucket(std::string_view name) {
  return TakeNumbered(name, "", 5, 6) && TakeNumbered(name, "_") &&
         (name.empty() || name.starts_with('_') || name.starts_with('.'));
}

const Kind* KindShownBy(std::string_view directory, const FileInfo& entry) {
  const std::string& name = entry.name;
  if (entry.is_directory) {
    const auto* log = std::ranges::find(kLogDirectories, name, &Sign::text);
    if (log != kLogDirectories.end()) return log->kind;
    return IsAcidDirectory(name) ? &kAcid : nullptr;
  }
  if (name == "_orc_acid_version") return &kAcid;
  if (name.starts_with(".hoodie_partition_metadata")) return &kHudi;
  if (NameOf(directory) == kIcebergDirectory && name.contains(".metadata.json")) return &kIceberg;
  return nullptr;
}

Result<void> CheckIcebergDirectory(Store& store, const std::string& location) {
  const std::string directory(kIcebergDirectory);
  const auto found = store.Stat(JoinPath(location, directory));
  if (!found || !found->is_directory) return {};
  SKEP_ASSIGN(const auto entries, store.List(JoinPath(location, directory)));
  for (const FileInfo& entry : entries) SKEP_TRY(CheckFilesAreRows(location, directory, entry));
  return {};
}

// A path may name a partition of such a table, an ACID delta, or Iceberg's "data". Its parents need
// not be readable.
Result<void> CheckTablesAround(Store& store, std::string path) {
  // Hive pads its numbers to seven digits, which tells them from a table named like delta_2026_01.
  if (IsAcidDirectory(NameOf(path)) && NameOf(path).contains("_00")) {
    return Refuse(ParentOf(path), kAcid, path);
  }
  while (ParsePartitionSegment(NameOf(path)) || NameOf(path) == "data") {
    const bool is_partition = NameOf(path) != "data";
    path = ParentOf(path);
    if (!is_partition) return CheckIcebergDirectory(store, path);
    for (const Sign& log : kLogDirectories) {
      if (const auto found = store.Stat(JoinPath(path, log.text))) {
        SKEP_TRY(CheckFilesAreRows(path, {}, *found));
      }
    }
  }
  return {};
}

Result<void> CheckNotBucket(const Table& table, const std::string& directory, const FileInfo& entry,
                            bool not_bucketed) {
  if (entry.is_directory || IsHiddenName(entry.name)) return {};
  const auto path = [&] { return JoinPath(JoinPath(table.location, directory), entry.name); };
  if (IsSparkBucket(entry.name) && !Bucketing::Of(table.definition))
    return Refuse(table.label(), kBucketed, path());
  if (not_bucketed || !table.name.empty() || !MayBeHiveBucket(entry.name) ||
      Bucketing::Of(table.definition))
    return {};
  return Failure(Error{
      .code = ErrorCode::kRefused,
      .message = table.label() + " may be bucketed: Hive wrote it, and only the metastore can tell",
      .at = path(),
      .hint = "give the table by its name, or pass --not-bucketed once if SHOW CREATE TABLE has no "
              "CLUSTERED BY"});
}

// pyarrow and Dask can read a table by this copy of all its footers.
Result<void> CheckNotSummary(const Table& table, const std::string& directory,
                             const FileInfo& entry) {
  if (entry.is_directory || entry.name != kSummaryName) return {};
  return Fail(ErrorCode::kRefused,
              JoinPath(JoinPath(table.location, directory), entry.name) +
                  " lists the table's files, and its readers would miss every change",
              "delete it; readers then list the directory");
}

// A partition can be given any location, such as one that has other partitions in it.
Result<void> CheckOwnLocation(const Table& table, const Partition& partition) {
  const auto is_other = [](const std::string& folder) {
    return !NameOf(folder).starts_with("HIVE_UNION_SUBDIR_");
  };
  if (partition.elsewhere.empty() || !OwnerOfRelocated(partition.elsewhere).empty() ||
      std::ranges::none_of(partition.subdirectories, is_other))
    return {};
  return Fail(
      ErrorCode::kRefused,
      fmt::format(
          "the partition {} of {} lies at {}, which has directories that may not be part of it",
          partition.path, table.label(), partition.elsewhere),
      "give the partition a directory of its own");
}

std::string_view KindOfFiles(Store& store, const std::string& location) {
  const auto sample = SampleDirectories(store, location);
  if (!sample) return kOtherKind;
  for (const SampledDirectory& directory : *sample) {
    for (const FileInfo& entry : directory.entries) {
      if (const Kind* kind = KindShownBy(directory.path, entry)) return kind->key;
    }
  }
  return kOtherKind;
}

}  // namespace

SkippedTable DescribeRefused(const Context& context, const std::string& reference) {
  CatalogTable stored;
  if (reference.contains('/')) {
    stored.location = context.store->Canonical(reference).value_or("");
  } else if (const auto name = TableName::Parse(reference)) {
    if (const auto catalog = context.OpenCatalog())
      stored = (*catalog)->GetTable(*name).value_or(stored);
  }
  std::string_view kind = kOtherKind;
  if (stored.view) {
    kind = "view";
  } else if (const Kind* declared = KindOfProperties(stored.definition.properties).first) {
    kind = declared->key;
  } else if (!stored.location.empty()) {
    kind = KindOfFiles(*context.store, stored.location);
  }
  return {.table = reference, .kind = std::string(kind), .location = stored.location};
}

Result<void> CheckPlainDefinition(const Table& table, Buckets buckets) {
  if (auto [kind, evidence] = KindOfProperties(table.definition.properties); kind != nullptr)
    return Refuse(table.label(), *kind, std::move(evidence));
  if (buckets == Buckets::kKept && Bucketing::Of(table.definition)) return {};
  if (table.definition.properties.contains("spark.sql.sources.schema.numBuckets"))
    return Refuse(table.label(), kBucketed, "the property spark.sql.sources.schema.numBuckets");
  if (table.definition.buckets > 0) {
    return Refuse(table.label(), kBucketed,
                  fmt::format("CLUSTERED BY ({})", Join(table.definition.bucket_columns, ", ")));
  }
  return {};
}

Result<void> CheckFilesAreRows(const std::string& location, const std::string& directory,
                               const FileInfo& entry) {
  const Kind* kind = KindShownBy(directory, entry);
  if (kind == nullptr) return {};
  return Refuse(location, *kind, JoinPath(JoinPath(location, directory), entry.name));
}

Result<void> CheckFilesAreRows(Store& store, const std::string& location,
                               std::span<const SampledDirectory> sample) {
  for (const SampledDirectory& directory : sample) {
    for (const FileInfo& entry : directory.entries) {
      SKEP_TRY(CheckFilesAreRows(location, directory.path, entry));
    }
  }
  SKEP_TRY(CheckIcebergDirectory(store, location));
  return CheckTablesAround(store, location);
}

Result<void> CheckPlainPartition(const Table& table, const Partition& partition,
                                 bool not_bucketed) {
  const auto check = [&](const std::string& path, bool is_directory) -> Result<void> {
    const FileInfo entry{.name = std::string(NameOf(path)), .is_directory = is_directory};
    SKEP_TRY(CheckFilesAreRows(table.location, ParentOf(path), entry));
    return CheckNotBucket(table, ParentOf(path), entry, not_bucketed);
  };
  SKEP_TRY(CheckOwnLocation(table, partition));
  for (const TableFile& file : partition.sidecars)
    SKEP_TRY(CheckNotSummary(table, ParentOf(file.path), {.name = std::string(NameOf(file.path))}));
  for (const std::string& directory : partition.subdirectories) SKEP_TRY(check(directory, true));
  for (const TableFile& file : partition.files) SKEP_TRY(check(file.path, false));
  return {};
}

Result<void> CheckNoSummaryOver(Store& store, const Table& table, const Entry& next) {
  if (table.definition.format != FileFormat::kParquet) return {};
  std::set<std::string> distinct;
  for (const StagedFile& file : next.added) {
    std::string directory = ParentOf(JoinPath(table.location, file.path));
    while (distinct.insert(directory).second && directory != table.location &&
           IsWithin(directory, table.location))
      directory = ParentOf(directory);
  }
  const std::vector directories(std::from_range, distinct);
  return ParallelFor(directories.size(), store.concurrency(), [&](std::size_t i) -> Result<void> {
    const auto found = store.Stat(JoinPath(directories[i], kSummaryName));
    // S3 denies the question for a missing key to one who may not list.
    if (found.Is(ErrorCode::kNotFound) || found.Is(ErrorCode::kDenied)) return {};
    if (!found) return Failure(found.error());
    return CheckNotSummary(table, directories[i],
                           {.name = kSummaryName, .is_directory = found->is_directory});
  });
}

Result<void> CheckPlainTable(Store& store, const Table& table, bool not_bucketed, Buckets buckets) {
  SKEP_TRY(CheckPlainDefinition(table, buckets));
  SKEP_ASSIGN(const auto sample, SampleDirectories(store, table.location));
  SKEP_TRY(CheckFilesAreRows(store, table.location, sample));
  for (const SampledDirectory& directory : sample) {
    for (const FileInfo& entry : directory.entries) {
      SKEP_TRY(CheckNotBucket(table, directory.path, entry, not_bucketed));
      SKEP_TRY(CheckNotSummary(table, directory.path, entry));
    }
  }
  return {};
}

}  // namespace skep
