#include "skep/input/sources.h"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/compression/stream.h"
#include "skep/input/pipe.h"
#include "skep/input/unfinished_work.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/conventions.h"
#include "skep/table/listing.h"

namespace skep {
namespace {

constexpr int kMostDirectoryLevels = 32;

// The kind of table that an entry of this name reveals, if that kind keeps rows that are deleted or
// uncommitted among its files.
std::string_view VersionedKind(std::string_view name) {
  if (name == "_delta_log") return "a Delta";
  if (name == ".hoodie") return "a Hudi";
  if (name.ends_with(".metadata.json") && name.find_first_of("0123456789") <= 1)
    return "an Iceberg";
  if (name == "_spark_metadata") return "a Spark stream's";
  for (const std::string_view prefix : {"base_", "delta_", "delete_delta_"}) {
    // Write ids are padded to seven digits; a date, as in base_20260105, is not one.
    if (name.starts_with(prefix) && name.size() >= prefix.size() + 7 &&
        name[prefix.size()] == '0') {
      return "an ACID";
    }
  }
  return {};
}

Result<void> RefuseVersioned(std::string_view entry, const std::string& directory) {
  const std::string_view kind = VersionedKind(entry);
  if (kind.empty()) return {};
  return Fail(ErrorCode::kRefused,
              fmt::format("{} holds {}, so it is part of {} table, whose files are not its rows",
                          directory, entry, kind),
              "export the rows with an engine that reads such tables");
}

// As in Spark, a directory such as _day=1 is a partition.
bool IsSkipped(const FileInfo& entry) {
  return IsHiddenName(entry.name) &&
         !(entry.is_directory && entry.name.starts_with('_') && entry.name.contains('='));
}

// Removes the k=v directories from the end of `directory`, and returns them outermost first.
std::vector<PartitionKeyValue> TakeKeys(std::string& directory) {
  std::vector<PartitionKeyValue> keys;
  while (const auto key = ParsePartitionSegment(NameOf(directory))) {
    keys.insert(keys.begin(), *key);
    directory = ParentOf(directory);
  }
  return keys;
}

class SourceLister {
 public:
  explicit SourceLister(const Context& context) : context_(context), store_(*context.store) {}

  std::vector<Source> Finish() { return std::move(sources_); }

  Result<void> Add(const std::string& name) {
    if (IsPipe(name)) {
      sources_.push_back({.kind = Source::Kind::kPipe,
                          .name = name == "-" ? "standard input" : name,
                          .address = name});
      return {};
    }
    if (name.empty()) return Fail(ErrorCode::kUsage, "an input's name is empty");
    SKEP_ASSIGN(const std::string path, store_.Canonical(name));
    SKEP_ASSIGN(const auto info, StatIfPresent(store_, path));
    if (!info) return AddNamedTable(name);

    std::string root = info->is_directory ? path : ParentOf(path);
    Source source{.name = name, .address = path, .outer_keys = TakeKeys(root)};
    if (!info->is_directory) {
      SKEP_TRY(CheckNotGuard(name));
      source.size = info->identity.size;
      sources_.push_back(std::move(source));
      return {};
    }
    while (source.name.size() > 1 && source.name.ends_with('/')) source.name.pop_back();
    if (root != path) {
      SKEP_ASSIGN(const auto marker, StatIfPresent(store_, JoinPath(root, kMarkerName)));
      if (marker) return AddTableAt(root, source);
    }
    return AddDirectory(source, 0);
  }

 private:
  Result<void> AddNamedTable(const std::string& name) {
    const bool may_be_table = !name.contains('/') && name.contains('.') && TableName::Parse(name);
    if (may_be_table) {
      Result<Table> table = FindTable(context_, name, Detail::kRows);
      if (table) return AddTable(*table, {.name = table->location, .address = table->location});
      if (!table.Is(ErrorCode::kNotFound)) return Failure(table.error());
    }
    return Fail(ErrorCode::kNotFound,
                fmt::format("cannot find {}: no such {}", name,
                            may_be_table ? "file, directory or table" : "file or directory"));
  }

  Result<void> AddDirectory(const Source& directory, int level) {
    SKEP_TRY(context_.CheckStop());
    if (level > kMostDirectoryLevels) {
      return Fail(
          ErrorCode::kRefused,
          fmt::format("{} is more than {} directories deep", directory.name, kMostDirectoryLevels),
          "look for a link that leads back to one of its own parents");
    }
    SKEP_ASSIGN(const auto entries, store_.List(directory.address));
    if (std::ranges::contains(entries, kMarkerName, &FileInfo::name)) {
      return AddTableAt(directory.address, directory);
    }
    for (const FileInfo& entry : entries) {
      SKEP_TRY(RefuseVersioned(entry.name, directory.name));
      SKEP_TRY(CheckNotGuard(JoinPath(directory.name, entry.name)));
      SKEP_ASSIGN(const bool is_unfinished, IsUnfinishedWork(store_, directory.address, entry));
      if (is_unfinished) {
        return Fail(
            ErrorCode::kRefused,
            fmt::format("{} holds {}, so its writer has not finished", directory.name, entry.name),
            "wait for the writer, or delete that if the rest is known to be complete");
      }
      if (IsSkipped(entry)) continue;
      Source child = directory;
      child.name = JoinPath(directory.name, entry.name);
      child.address = JoinPath(directory.address, entry.name);
      if (entry.is_directory) {
        if (auto key = ParsePartitionSegment(entry.name)) child.keys.push_back(*std::move(key));
        SKEP_TRY(AddDirectory(child, level + 1));
      } else if (MayHoldRows(entry)) {
        child.size = entry.identity.size;
        sources_.push_back(std::move(child));
      } else {
        SKEP_TRY(store_.CheckClosed(child.address));
      }
    }
    return {};
  }

  // A broken link has no identity, and an empty .gz was cut off. Reading either reports that.
  static bool MayHoldRows(const FileInfo& file) {
    return file.identity.size > 0 || file.identity == FileIdentity() ||
           CompressionOfName(file.name) != Compression::kNone;
  }

  Result<void> AddTableAt(const std::string& location, const Source& part) {
    SKEP_ASSIGN(const Table table, FindTable(context_, location, Detail::kRows));
    Source resolved = part;
    SKEP_ASSIGN(resolved.address, store_.Canonical(part.address));
    return AddTable(table, resolved);
  }

  // `part` is the table's directory, or one of its partitions'.
  Result<void> AddTable(const Table& table, const Source& part) {
    SKEP_ASSIGN(const auto entries, store_.List(table.location));
    for (const FileInfo& entry : entries) SKEP_TRY(RefuseVersioned(entry.name, table.label()));
    const std::vector<Field>& keys = table.definition.partition_keys;
    SKEP_ASSIGN(const auto everything, PartitionFilter::Parse("", keys));
    WarnIfUnfinished(context_, table);
    SKEP_ASSIGN(const auto partitions, ListSnapshot(context_, table, everything));
    const std::size_t outer = Split(part.address, '/').size() - Split(table.location, '/').size();

    SKEP_ASSIGN(const TableSettings settings, LoadSettings(context_, table));
    Source source = part;
    source.zoneless = ZonelessTimesOf(table, settings);
    const auto usual = std::make_shared<const Table>(table);
    for (const Partition& partition : partitions) {
      source.table = usual;
      if (!partition.own.empty()) {
        Table own = table;
        own.definition = partition.own.AppliedTo(table.definition);
        source.table = std::make_shared<const Table>(std::move(own));
      }
      source.keys = part.keys;
      for (std::size_t i = outer; i < keys.size(); ++i) {
        source.keys.push_back({.key = keys[i].name, .value = partition.values[i]});
      }
      for (const TableFile& file : partition.files) {
        source.address = JoinPath(table.location, file.path);
        const std::string folder = FolderOf(file);
        if (file.identity.size == 0 || !IsWithin(JoinPath(table.location, folder), part.address))
          continue;
        const std::string below = JoinPath(folder, NameOf(file.path));
        for (const std::string_view name : Split(below, '/')) {
          SKEP_TRY(RefuseVersioned(name, table.label()));
        }
        source.name =
            IsWhole(file.path) ? file.path : part.name + source.address.substr(part.address.size());
        source.size = file.identity.size;
        sources_.push_back(source);
      }
    }
    return {};
  }

  const Context& context_;
  Store& store_;
  std::vector<Source> sources_;
};

}  // namespace

Result<std::vector<Source>> ListSources(const Context& context,
                                        const std::vector<std::string>& names) {
  SourceLister lister(context);
  for (const std::string& name : names) SKEP_TRY(lister.Add(name));
  return lister.Finish();
}

}  // namespace skep
