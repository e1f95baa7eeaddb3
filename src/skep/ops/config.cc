#include "skep/ops/config.h"

#include <algorithm>
#include <ranges>

#include "skep/base/text.h"
#include "skep/commit/transaction.h"
#include "skep/format/file_encoder.h"
#include "skep/merge/merger.h"
#include "skep/merge/text/header.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/attach.h"
#include "skep/table/kinds.h"
#include "skep/table/settings.h"
#include "skep/table/state_move.h"
#include "skep/table/summary.h"

namespace skep {
namespace {

Properties Describe(const TableSettings& settings, const std::string& state_root) {
  return {{setting::kCodec, settings.codec},
          {setting::kCompact, settings.compacts ? "on" : "off"},
          {setting::kHeader, settings.header ? "true" : "false"},
          {setting::kNotBucketed, settings.not_bucketed ? "true" : "false"},
          {setting::kPublish, settings.publish},
          {setting::kRetain, FormatDuration(settings.retain)},
          {setting::kSortBy, ToString(settings.sort_by)},
          {setting::kStateDir, state_root},
          {setting::kTargetSize, FormatSize(settings.target_bytes)},
          {setting::kTimezone, settings.timezone},
          {setting::kZonelessTimes, settings.zoneless_times}};
}

Result<Properties> ParseAssignments(const Context& context,
                                    const std::vector<std::string>& assignments) {
  const auto known = Describe({}, {}) | std::views::keys | std::ranges::to<std::vector>();
  Properties changes;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    const std::string key = assignment.substr(0, equals);
    if (!std::ranges::contains(known, key)) {
      const std::string near = DidYouMean(key, known);
      return Fail(ErrorCode::kUsage, "there is no setting " + Quote(key),
                  near.empty() ? "the settings are " + Join(known, ", ") : near);
    }
    if (equals == std::string::npos) {
      return Fail(ErrorCode::kUsage, key + " has no value",
                  "write " + key + "=VALUE, or " + key + "= for the default");
    }
    std::string& value = changes[key] = assignment.substr(equals + 1);
    if (key == setting::kStateDir && !value.empty()) {
      SKEP_ASSIGN(value, context.store->Canonical(value));
    }
  }
  return changes;
}

void Assign(const Properties& changes, Properties& settings) {
  for (const auto& [key, value] : changes) {
    settings[key] = value;
    if (value.empty()) settings.erase(key);
  }
}

Result<void> CheckStateRoot(const Context& context, const Table& table, const std::string& root) {
  if (IsWithin(root, table.location) ||
      (table.identity.OwnsLog() && IsWithin(root, table.identity.log->directory))) {
    return Fail(
        ErrorCode::kUsage, "state-dir cannot be inside the table or its state",
        "readers would take staged and retired files for rows; choose a directory beside it");
  }
  return CheckNotInsideTable(context, JoinPath(root, "state"));
}

Result<void> CheckPublish(const Context& context, const Table& table,
                          const TableSettings& settings) {
  SKEP_ASSIGN(const bool relocates, Relocates(table, settings));
  if (!relocates || table.metastore->depth() > 0) return {};
  SKEP_ASSIGN(const CatalogTable stored, table.metastore->Describe());
  if (!stored.external && stored.definition.properties.contains("spark.sql.sources.provider")) {
    context.notify(
        "warning: Spark resets the location of a managed table that it renames or saves over; "
        "after a rename, set the location again");
  }
  return {};
}

Result<std::optional<Entry>> CommitChanges(const Context& context, const Table& table,
                                           const Properties& changes, const std::string& root) {
  const bool moves = changes.contains(setting::kStateDir);
  if (moves && !table.identity.OwnsLog()) SKEP_TRY(MakeDirectories(*context.store, root));
  SKEP_ASSIGN(const Log log, Attach(context, table, moves ? root : std::string()));
  const auto plan = [&](const Entry& parent, Entry& next) -> Result<bool> {
    Assign(changes, next.table.settings);
    std::vector<std::string> words;
    for (const auto& [key, value] : changes) words.push_back(key + "=" + value);
    next.note = Join(words, " ");
    return next.table.settings != parent.table.settings;
  };
  if (moves && ParentOf(log.directory) != root) return MoveState(log, root, plan);
  return Transaction(log).Commit({.operation = operation::kConfig, .plan = plan});
}

Result<ConfigSummary> ApplySettings(const Context& context, const ConfigOptions& options) {
  SKEP_ASSIGN(const Properties changes, ParseAssignments(context, options.assignments));
  SKEP_ASSIGN(const Table table, FindTable(context, options.table, Detail::kLayout));
  SKEP_ASSIGN(TableState state, StoredState(context, table));
  Properties& stored = state.settings;
  Assign(changes, stored);
  SKEP_ASSIGN(const TableSettings settings, ParseSettings(stored));
  std::string root = stored.contains(setting::kStateDir) ? stored[setting::kStateDir]
                                                         : DefaultStateRoot(table.location);
  if (changes.contains(setting::kStateDir)) {
    SKEP_TRY(CheckStateRoot(context, table, root));
  } else if (table.identity.OwnsLog()) {
    root = ParentOf(table.identity.log->directory);
  }
  ConfigSummary summary{.table = table.label(), .settings = Describe(settings, root)};
  if (changes.empty()) return summary;

  SKEP_TRY(CheckPlainTable(*context.store, table, /*not_bucketed=*/true, Buckets::kKept));
  if (changes.contains(setting::kSortBy) && !settings.sort_by.empty()) {
    const Table described = FindTable(context, options.table, Detail::kRows).value_or(table);
    SKEP_TRY(FormatMerger::Make(*context.store, described.definition,
                                {.order = settings.sort_by, .header = settings.header}));
  }
  if (changes.contains(setting::kHeader) && settings.header)
    SKEP_TRY(CheckStatedHeaders(table.definition));
  if (changes.contains(setting::kPublish)) SKEP_TRY(CheckPublish(context, table, settings));
  if (changes.contains(setting::kCodec)) {
    const TableDefinition sample{.columns = {{.name = "c", .type = {.kind = TypeKind::kString}}},
                                 .format = table.definition.format};
    SKEP_TRY(FormatEncoder::Make(sample, {.codec = settings.codec}));
  }
  if (context.dry_run) return summary;
  SKEP_ASSIGN(const auto entry, CommitChanges(context, table, changes, root));
  if (entry) summary.commit = entry->id.number;
  return summary;
}

}  // namespace

Result<ConfigSummary> Config(const Context& context, const ConfigOptions& options) {
  return WithState(ApplySettings(context, options), "no setting has changed");
}

}  // namespace skep
