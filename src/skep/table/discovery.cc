#include "skep/table/discovery.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <arrow/type.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/data_file.h"
#include "skep/format/file_traits.h"
#include "skep/format/parquet/unmarked_text.h"
#include "skep/rows/hive_fields.h"
#include "skep/schema/partition.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/kinds.h"
#include "skep/table/sample.h"

namespace skep {
namespace {

constexpr std::string_view kDescribeIt =
    "if it is one table, describe it with `skep sql \"CREATE EXTERNAL TABLE ... LOCATION ...\"`";

struct SampledFile {
  std::string directory;  // Below the table.
  std::string path;
  std::int64_t modified_ns = 0;
};

bool IsPartition(const FileInfo& entry) {
  return entry.is_directory && !IsHiddenName(entry.name) && ParsePartitionSegment(entry.name);
}

// The newest and the oldest file of each directory, newest first. As in Hive, a file that lies
// beside partitions belongs to none of them.
std::vector<SampledFile> PickFiles(const std::string& location,
                                   std::span<const SampledDirectory> sample) {
  std::vector<SampledFile> files;
  std::vector<SampledFile> strays;
  for (const SampledDirectory& directory : sample) {
    const FileInfo* oldest = nullptr;
    const FileInfo* newest = nullptr;
    for (const FileInfo& entry : directory.entries) {
      if (!HoldsData(entry)) continue;
      const std::int64_t modified = entry.identity.modified_ns;
      if (oldest == nullptr || modified < oldest->identity.modified_ns) oldest = &entry;
      if (newest == nullptr || modified >= newest->identity.modified_ns) newest = &entry;
    }
    auto& list = std::ranges::any_of(directory.entries, IsPartition) ? strays : files;
    for (const FileInfo* entry : {newest, oldest == newest ? nullptr : oldest}) {
      if (entry == nullptr) continue;
      list.push_back({.directory = directory.path,
                      .path = JoinPath(JoinPath(location, directory.path), entry->name),
                      .modified_ns = entry->identity.modified_ns});
    }
  }
  if (files.empty()) files = std::move(strays);
  std::ranges::stable_sort(files, std::greater(), &SampledFile::modified_ns);
  return files;
}

Failure NotOneTable(const std::string& location, std::string_view reason) {
  return Fail(ErrorCode::kRefused,
              fmt::format("{} does not look like one table: {}", location, reason),
              std::string(kDescribeIt));
}

// Taking a database or a home directory for a table would let an overwrite empty it.
Result<void> CheckOnlyPartitions(const std::string& location,
                                 std::span<const SampledDirectory> sample) {
  for (const SampledDirectory& directory : sample) {
    for (const FileInfo& entry : directory.entries) {
      if (entry.is_directory && entry.name.starts_with('_') && entry.name.contains('=')) {
        return Fail(ErrorCode::kRefused,
                    fmt::format("{} has the directory {}, which Spark reads and Hive skips",
                                location, Quote(JoinPath(directory.path, entry.name))),
                    R"(rename the directories so that the key does not start with "_")");
      }
      if (!entry.is_directory || IsHiddenName(entry.name) || IsPartition(entry) ||
          !directory.path.empty() || entry.name.starts_with("HIVE_UNION_SUBDIR_")) {
        continue;
      }
      return NotOneTable(location, fmt::format("the directory {} is not named KEY=VALUE",
                                               Quote(JoinPath(directory.path, entry.name))));
    }
  }
  return {};
}

// Strings, since any other type would respell values such as "09".
std::vector<Field> KeysOf(const SampledFile& file) {
  std::vector<Field> keys;
  for (const std::string_view name : Split(file.directory, '/')) {
    if (auto segment = ParsePartitionSegment(name)) keys.push_back({.name = segment->key});
  }
  return keys;
}

bool SameName(const Field& a, const Field& b) { return EqualsIgnoreCase(a.name, b.name); }

bool ShowsColumns(FileFormat format) { return IsColumnar(format) || format == FileFormat::kAvro; }

// `keys` are those of the file `first`.
Result<void> CheckSameKeys(const std::string& location, const SampledFile& sampled,
                           const std::vector<Field>& keys, const std::string& first) {
  if (std::ranges::equal(KeysOf(sampled), keys, SameName)) return {};
  return NotOneTable(location,
                     fmt::format("{} and {} have different partition keys", sampled.path, first));
}

// Gathers one definition from several files, which may each lack some of the columns.
class Survey {
 public:
  Survey(Store& store, const std::string& location) : store_(store), location_(location) {}

  Result<void> Add(const SampledFile& sampled) {
    SKEP_ASSIGN(auto file, store_.Open(sampled.path));
    SKEP_ASSIGN(const FileFormat format, DetectFormat(*file, sampled.path));
    if (first_.empty()) {
      first_ = sampled.path;
      definition_ = {.partition_keys = KeysOf(sampled), .format = format};
    } else if (format != definition_.format) {
      return NotOneTable(
          location_, fmt::format("{} is {}, but {} is {}", sampled.path, ToString(format), first_,
                                 ToString(definition_.format)));
    }
    SKEP_TRY(CheckSameKeys(location_, sampled, definition_.partition_keys, first_));
    if (!ShowsColumns(format)) return {};
    SKEP_ASSIGN(const auto reader,
                OpenDataFile(std::move(file), sampled.path, {.format = format}, TimeZone()));
    return AddColumns(*reader->schema(), sampled.path);
  }

  const TableDefinition& definition() const { return definition_; }

 private:
  Result<void> AddColumns(const arrow::Schema& schema, const std::string& path) {
    auto fields = HiveFields(schema);
    if (!fields) {
      fields.error().at = path;
      return Failure(fields.error());
    }
    if (definition_.format == FileFormat::kParquet)
      SKEP_TRY(FindUnmarkedText(store_, path, *fields));
    std::vector<Field>& columns = definition_.columns;
    const auto earlier = std::ssize(columns);
    for (int i = 0; i < schema.num_fields(); ++i) {
      const Field& field = (*fields)[i];
      const auto is_it = [&](const Field& other) { return SameName(field, other); };
      // Some writers repeat the keys in the files. Readers take them from the directories.
      if (std::ranges::any_of(definition_.partition_keys, is_it)) continue;
      const bool has_type = schema.field(i)->type()->id() != arrow::Type::NA;
      const bool gains_type = has_type && typed_.insert(ToLower(field.name)).second;
      const auto known = std::find_if(columns.begin(), columns.begin() + earlier, is_it);
      if (known == columns.begin() + earlier) {
        columns.push_back(field);
      } else if (gains_type) {
        known->type = field.type;
      } else if (has_type && known->type != field.type) {
        return NotOneTable(location_, fmt::format("column {} is {} in {}, but {} in newer files",
                                                  Quote(field.name), ToString(field.type), path,
                                                  ToString(known->type)));
      }
    }
    return {};
  }

  Store& store_;
  const std::string& location_;
  std::string first_;
  TableDefinition definition_;
  std::set<std::string> typed_;  // pandas gives no type to a column that is all NULL in a file.
};

// A damaged file can pass for text, so any file of another format outweighs it.
Result<TableDefinition> DiscoverLayout(Store& store, const std::string& location,
                                       std::span<const SampledFile> files) {
  TableDefinition definition{.partition_keys = KeysOf(files.front())};
  for (const SampledFile& sampled : files) {
    SKEP_TRY(CheckSameKeys(location, sampled, definition.partition_keys, files.front().path));
    const auto file = store.Open(sampled.path);
    if (file.Is(ErrorCode::kNotFound) || file.Is(ErrorCode::kDenied) ||
        definition.format != FileFormat::kText)
      continue;
    if (!file) return Failure(file.error());
    SKEP_ASSIGN(definition.format, DetectFormat(**file, sampled.path));
  }
  return definition;
}

// Whether a directory was found for each of `keys`.
Result<bool> SpellKeys(Store& store, const std::string& directory, std::span<Field> keys) {
  if (keys.empty()) return true;
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, directory));
  for (const FileInfo& entry : entries) {
    if (!IsPartition(entry)) continue;
    std::string key = ParsePartitionSegment(entry.name)->key;
    if (!EqualsIgnoreCase(key, keys.front().name)) continue;
    keys.front().name = std::move(key);
    SKEP_ASSIGN(const bool all, SpellKeys(store, JoinPath(directory, entry.name), keys.subspan(1)));
    if (all) return true;
  }
  return false;
}

}  // namespace

Result<std::optional<TableDefinition>> DiscoverDefinition(Store& store, const std::string& location,
                                                          Detail detail) {
  SKEP_ASSIGN(const auto found, StatIfPresent(store, location));
  if (!found) return std::nullopt;
  if (!found->is_directory) {
    return Fail(ErrorCode::kRefused, location + " is a file, and a table is a directory",
                "give the table first, and the input after it");
  }
  SKEP_ASSIGN(const auto sample,
              SampleDirectories(store, location, std::numeric_limits<std::size_t>::max()));
  SKEP_TRY(CheckFilesAreRows(store, location, sample));
  SKEP_TRY(CheckOnlyPartitions(location, sample));
  const std::vector<SampledFile> files = PickFiles(location, sample);
  if (files.empty()) return std::nullopt;

  if (detail == Detail::kLayout) return DiscoverLayout(store, location, files);

  Survey survey(store, location);
  std::optional<Error> unreadable;
  for (const SampledFile& file : files) {
    // Another writer may be in the middle of a file, or have just removed it.
    const Result<void> added = survey.Add(file);
    if (!added.Is(ErrorCode::kCorrupt) && !added.Is(ErrorCode::kNotFound)) SKEP_TRY(added);
    if (!added) unreadable = added.error();
  }
  const TableDefinition& definition = survey.definition();
  if (definition.columns.empty() && unreadable) return Failure(*unreadable);
  if (!ShowsColumns(definition.format)) return definition;
  if (auto valid = Validate(definition); !valid) {
    valid.error().at = files.front().path;
    return Failure(valid.error());
  }
  return definition;
}

Result<std::vector<std::string>> SampleFiles(Store& store, const std::string& location) {
  SKEP_ASSIGN(const auto sample, SampleDirectories(store, location));
  std::vector<std::string> paths;
  for (SampledFile& file : PickFiles(location, sample)) paths.push_back(std::move(file.path));
  return paths;
}

Result<void> SpellKeysAsOnDisk(Store& store, const std::string& location,
                               TableDefinition& definition) {
  SKEP_TRY(SpellKeys(store, location, definition.partition_keys));
  return {};
}

}  // namespace skep
