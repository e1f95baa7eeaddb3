#include "skep/table/conventions.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/file_traits.h"
#include "skep/storage/path.h"
#include "skep/table/zone.h"

namespace skep {
namespace {

struct SeenFile {
  std::string path;
  FileTraits traits;
};

// Newest first. A metastore's partitions may all lie outside the table's directory.
Result<std::vector<std::string>> SampleAnywhere(Store& store, const Table& table) {
  SKEP_ASSIGN(auto paths, SampleFiles(store, table.location));
  if (!paths.empty() || !table.metastore) return paths;
  SKEP_ASSIGN(auto names, table.metastore->ListNames());
  if (names.size() > 2) names = {std::ranges::min(names), std::ranges::max(names)};
  SKEP_ASSIGN(const RegisteredPartitions ends, table.metastore->Find(names));
  for (const auto& [name, partition] : ends | std::views::reverse) {
    if (!partition.obstacle.empty() || IsWithin(partition.location, table.location)) continue;
    SKEP_ASSIGN(const auto own, SampleFiles(store, partition.location));
    paths.append_range(own);
  }
  return paths;
}

Result<FileTraits> TraitsAt(Store& store, const std::string& path, FileFormat format) {
  SKEP_ASSIGN(const auto file, store.Open(path));
  return ReadTraits(*file, path, format);
}

// Newest first.
Result<std::vector<SeenFile>> ReadSample(Store& store, const Table& table) {
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    SKEP_ASSIGN(const auto paths, SampleAnywhere(store, table));
    std::vector<SeenFile> seen;
    bool replaced = false;
    for (const std::string& path : paths) {
      auto traits = TraitsAt(store, path, table.definition.format);
      replaced = replaced || traits.Is(ErrorCode::kNotFound) || traits.Is(ErrorCode::kConflict);
      // A file that cannot be read is no reason to refuse new rows, but a failing storage is.
      if (traits.Is(ErrorCode::kIo) || (!traits && traits.error().IsOutage()))
        return Failure(traits.error());
      if (traits) seen.push_back({path, *std::move(traits)});
    }
    if (!seen.empty() || !replaced || attempt == kAttempts) return seen;
  }
}

// Footer keys describe the columns, so they hold only for a file with just those.
bool HasJustTheColumns(const FileConventions& file, const TableDefinition& table) {
  const auto aligned = AlignFields(table.columns, file.fields);
  return file.fields.size() == aligned.size() &&
         std::ranges::none_of(aligned, &std::string::empty, &StoredField::name);
}

std::vector<StoredField> UnderTablesNames(std::vector<StoredField> fields,
                                          const TableDefinition& table) {
  if (!IsReadByPosition(table)) return fields;
  for (auto [field, column] : std::views::zip(fields, table.columns)) {
    if (!EqualsIgnoreCase(field.name, column.name)) field.name = column.name;
  }
  return fields;
}

// Hive finds the names in ORC only in lower case.
void ForgetOtherCase(std::vector<StoredField>& fields) {
  for (StoredField& field : fields) {
    field.name = ToLower(field.name);
    ForgetOtherCase(field.children);
  }
}

}  // namespace

Result<TableConventions> FindConventions(Store& store, const Table& table,
                                         const TableSettings& settings,
                                         const ValueOptions& values) {
  SKEP_ASSIGN(const auto sample, ReadSample(store, table));
  const TableDefinition& definition = table.definition;
  TableConventions found;
  FileConventions& files = found.files;
  if (!sample.empty()) files.julian = sample.back().traits.conventions.julian;
  bool has_int96 = false;
  for (const auto& [path, traits] : sample | std::views::reverse) {
    const FileConventions& own = traits.conventions;
    if (!traits.codec.empty()) found.codec = traits.codec;
    AddMissingFields(UnderTablesNames(own.fields, definition), files.fields);
    if (traits.has_int96 && !std::exchange(has_int96, true))
      files.unshifted_times = own.unshifted_times;
    files.plain_values = files.plain_values || own.plain_values;
    if (HasJustTheColumns(own, definition)) files.footer_keys.insert_range(own.footer_keys);
    if (files.text_extension.empty()) files.text_extension = own.text_extension;
    // Those who read through a catalog take nothing from a footer.
    if (!traits.lone_reason.empty() && table.name.empty())
      found.lone_files.push_back({path, traits.lone_reason});
  }
  if (definition.format == FileFormat::kOrc && !table.name.empty()) ForgetOtherCase(files.fields);
  files.fields = AlignFields(definition.columns, files.fields);
  const ZonelessTimes zoneless = ZonelessTimesOf(table, settings);
  files.local_int96 = files.unshifted_times && zoneless == ZonelessTimes::kAllLocal;
  if (zoneless != ZonelessTimes::kUtc) files.wall_clock_zone = values.timezone.name();
  files.truncate_times = values.truncate_times;
  return found;
}

ZonelessTimes ZonelessTimesOf(const Table& table, const TableSettings& settings) {
  if (table.definition.format == FileFormat::kOrc) return ZonelessTimes::kLocal;
  if (settings.zoneless_times.empty())
    return table.metastore ? ZonelessTimes::kUtc : ZonelessTimes::kLocal;
  return settings.zoneless_times == "utc" ? ZonelessTimes::kUtc : ZonelessTimes::kAllLocal;
}

bool HasDisputedTimes(const Table& table, const FileConventions& files) {
  return table.definition.format == FileFormat::kParquet &&
         HasTimestamp(table.definition.columns) &&
         (files.unshifted_times || (table.metastore && files.HasWallClocks()));
}

Result<void> CheckTimesAreSettled(const Table& table, const TableSettings& settings,
                                  const FileConventions& files, const ZoneChoice& zone) {
  if (!settings.zoneless_times.empty() || !HasDisputedTimes(table, files)) return {};
  SKEP_TRY(zone.Require());
  SKEP_ASSIGN(const TimeZone found, TimeZone::Find(zone));
  if (found.name() == "UTC") return {};
  return Fail(ErrorCode::kRefused,
              fmt::format("the files of {} store times without a zone, which Spark takes for UTC "
                          "and other readers for the wall clock in {}",
                          table.label(), found.name()),
              fmt::format("run `skep config {} zoneless-times=local` if they hold the wall clock, "
                          "or the same with utc",
                          ShellWord(table.label())));
}

Result<void> CheckNoneStays(const Table& table, const TableConventions& conventions,
                            std::span<const TableFile> removed) {
  for (const auto& [path, reason] : conventions.lone_files) {
    const auto is_it = [&](const TableFile& file) {
      return JoinPath(table.location, file.path) == path;
    };
    if (std::ranges::any_of(removed, is_it)) continue;
    return Fail(
        ErrorCode::kRefused, fmt::format("cannot put rows beside {}: {}", path, reason),
        fmt::format("first store all values as plain columns, with `skep overwrite {0} {0}`",
                    ShellWord(table.location)));
  }
  return {};
}

}  // namespace skep
