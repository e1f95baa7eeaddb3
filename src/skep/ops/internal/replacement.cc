#include "skep/ops/internal/replacement.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/commit/publish.h"
#include "skep/schema/sort_key.h"
#include "skep/storage/path.h"
#include "skep/table/kinds.h"

namespace skep {
namespace {

// Equal for two spellings of one value, such as day=1 and day=01.
std::string EncodeValue(const Field& key, const PartitionValue& value) {
  if (!value) return "n";
  const auto typed = SortKey(key.type.kind, *value);
  const std::string& bytes = typed ? *typed : *value;
  return fmt::format("{}{}:{}", typed ? 't' : 'r', bytes.size(), bytes);
}

Failure Lost(const std::string& what) {
  return Fail(ErrorCode::kConflict, what + " since this overwrite began",
              "run the command again if those rows are to be replaced too");
}

Failure LostToOtherTool(const std::string& path) {
  return Lost("another tool has added, changed or deleted " + path);
}

}  // namespace

Replacement::Replacement(const Context& context, const Table& table, ReplacementRules rules)
    : context_(context),
      table_(table),
      keys_(table.definition.partition_keys),
      rules_(std::move(rules)) {}

std::string Replacement::Encode(std::span<const PartitionValue> values) const {
  std::string encoded;
  for (std::size_t i = 0; i < values.size(); ++i) encoded += EncodeValue(keys_[i], values[i]);
  return encoded;
}

std::vector<PartitionValue> Replacement::ValuesOf(const std::string& path) const {
  std::vector<PartitionValue> values;
  for (const std::string_view name : Split(path, '/')) {
    const auto segment = ParsePartitionSegment(name);
    if (!segment || values.size() == keys_.size()) break;
    values.push_back(segment->value);
  }
  return values;
}

bool Replacement::IsUnderFixedKeys(std::span<const PartitionValue> values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const PartitionKeyValue& fixed : rules_.fixed) {
      if (EqualsIgnoreCase(fixed.key, keys_[i].name) &&
          EncodeValue(keys_[i], fixed.value) != EncodeValue(keys_[i], values[i])) {
        return false;
      }
    }
  }
  return true;
}

bool Replacement::IsInScope(std::span<const PartitionValue> values, const Filled& filled) const {
  return IsDynamic() ? filled.contains(Encode(values)) : IsUnderFixedKeys(values);
}

Result<std::vector<Partition>> Replacement::List(const PartitionChoice& choice) const {
  auto partitions = ListPartitions(*context_.store, table_, choice);
  if (table_.is_new && partitions.Is(ErrorCode::kNotFound)) return {};
  return partitions;
}

Result<void> Replacement::Begin(const Log* log) {
  // A listing that overlaps a commit can only cost a needless conflict.
  constexpr int kAttempts = 5;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (log != nullptr) {
      SKEP_ASSIGN(const Tip tip, Settle(*log));
      began_after_ = tip.head.commit.number;
    }
    if (context_.dry_run || (IsDynamic() && !rules_.may_read_table)) break;
    SKEP_ASSIGN(const auto partitions, List([&](auto values) { return IsUnderFixedKeys(values); }));
    Files& files = baseline_.emplace();
    for (const Partition& partition : partitions) {
      for (const TableFile& file : partition.files) files[file.path] = file.identity;
    }
    if (log == nullptr) break;
    SKEP_ASSIGN(const Head head, log->ReadHead());
    if (head.commit.number == began_after_) break;
  }
  return {};
}

Result<void> Replacement::FollowCommits(const Log& log, const Entry& parent, const Filled& filled,
                                        Files& expected) const {
  const auto in_scope = [&](const auto& file) { return IsInScope(ValuesOf(file.path), filled); };
  SKEP_ASSIGN(const auto commits, log.CommitsAfter(began_after_, parent.id));
  for (std::size_t i = 0; i < commits.size(); ++i) {
    const Entry& commit = commits[i];
    if (i + 1 < commits.size() && commits[i + 1].abandons) continue;
    if (!commit.same_rows && (std::ranges::any_of(commit.added, in_scope) ||
                              std::ranges::any_of(commit.removed, in_scope))) {
      return Lost(fmt::format("commit {} ({}) has added or removed rows in these partitions",
                              commit.id.number, commit.operation));
    }
    if (!baseline_) continue;
    for (const TableFile& file : commit.removed) {
      if (!in_scope(file) || IsHiddenName(NameOf(file.path))) continue;
      const auto known = expected.extract(file.path);
      if (!known || known.mapped() != file.identity) return LostToOtherTool(log.InTable(file.path));
    }
    for (const AddedFile& file : commit.added) expected[file.path] = file.identity;
  }
  return {};
}

Result<void> Replacement::CheckUnchanged(const Log& log, const Entry& parent, const Filled& filled,
                                         std::span<const Partition> now) const {
  Files expected = baseline_.value_or(Files());
  SKEP_TRY(FollowCommits(log, parent, filled, expected));
  if (!baseline_) return {};
  for (const Partition& partition : now) {
    for (const TableFile& file : partition.files) {
      const auto known = expected.extract(file.path);
      if (!known || known.mapped() != file.identity) return LostToOtherTool(log.InTable(file.path));
    }
  }
  for (const auto& [path, identity] : expected) {
    if (IsInScope(ValuesOf(path), filled)) return LostToOtherTool(log.InTable(path));
  }
  return {};
}

Result<void> Replacement::CheckRemovable(const Partition& partition) const {
  for (const std::string& directory : partition.subdirectories) {
    SKEP_TRY(CheckPlainName(table_, ParentOf(directory),
                            {.name = std::string(NameOf(directory)), .is_directory = true},
                            rules_.not_bucketed));
    const std::string path = JoinPath(table_.location, directory);
    if (table_.name.empty()) {
      return Fail(ErrorCode::kRefused,
                  path + " is not a partition, and may not be part of the table",
                  "move it away, or give the table's name if Hive reads its sub-directories");
    }
    SKEP_ASSIGN(const std::string parent, context_.store->Canonical(ParentOf(path)));
    SKEP_ASSIGN(const std::string target, context_.store->Canonical(path));
    if (target != JoinPath(parent, NameOf(path))) {
      return Fail(ErrorCode::kRefused, path + " is a link to files outside its partition",
                  "remove the link");
    }
  }
  for (const TableFile& file : partition.files) {
    SKEP_TRY(CheckPlainName(table_, ParentOf(file.path), {.name = std::string(NameOf(file.path))},
                            rules_.not_bucketed));
  }
  return {};
}

Result<void> Replacement::Plan(const Log* log, const Entry& parent, Entry& next) const {
  Filled filled;
  std::set<std::string> staying;
  for (const AddedFile& file : next.added) {
    if (!staying.insert(ParentOf(file.path)).second) continue;
    const std::vector<PartitionValue> values = ValuesOf(file.path);
    for (std::size_t depth = 1; depth <= values.size(); ++depth) {
      filled.insert(Encode(std::span(values).first(depth)));
    }
  }
  SKEP_ASSIGN(const auto partitions, List([&](auto values) { return IsInScope(values, filled); }));
  if (log != nullptr) SKEP_TRY(CheckUnchanged(*log, parent, filled, partitions));

  if (IsAllFixed() && next.added.empty()) {
    std::vector<PartitionValue> values;
    values.reserve(keys_.size());
    for (const PartitionKeyValue& fixed : rules_.fixed) values.push_back(fixed.value);
    const std::string path = PartitionPath(keys_, values);
    staying.insert(path);
    if (!path.empty() && !std::ranges::contains(partitions, path, &Partition::path)) {
      next.created_partitions.push_back(path);
    }
  }
  for (const Partition& partition : partitions) {
    SKEP_TRY(CheckRemovable(partition));
    next.removed.append_range(partition.files);
    next.dropped_partitions.append_range(partition.subdirectories);
    if (staying.contains(partition.path)) {
      next.removed.append_range(ChecksumsOf(partition, partition.files));
    } else {
      next.removed.append_range(partition.sidecars);
      next.dropped_partitions.push_back(partition.path);
    }
  }
  return {};
}

}  // namespace skep
