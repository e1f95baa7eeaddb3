#include "skep/ingest/new_fields.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/commit/publish.h"
#include "skep/commit/transaction.h"
#include "skep/input/field_union.h"
#include "skep/rows/column/names.h"
#include "skep/schema/lexer.h"

namespace skep {
namespace {

// A worker that is slower than this between reading the catalog and changing it can take columns
// away. The others then stop, and name the cause.
constexpr Duration kGrowthMemory = std::chrono::hours(1);
constexpr int kMostAlterations = 20;

// The type keeps all that it has, and its structs gain what they lack.
Type Grown(Type type, const Type& offered) {
  if (type.kind != offered.kind || !IsNested(type)) return type;
  if (type.kind != TypeKind::kStruct) {
    type.children.back().type = Grown(type.children.back().type, offered.children.back().type);
    return type;
  }
  for (const Field& field : offered.children) {
    if (const int known = NameMatcher(type.children).Find(field.name).field;
        known == NameMatcher::kNone) {
      type.children.push_back({.name = ToLower(field.name), .type = field.type});
    } else {
      type.children[known].type = Grown(type.children[known].type, field.type);
    }
  }
  return type;
}

TableChange ChangeFor(const std::vector<Field>& growth, const std::vector<Field>& columns) {
  TableChange change;
  for (const Field& column : growth) {
    if (std::ranges::contains(columns, column.name, &Field::name)) {
      change.changed_columns.push_back({.name = column.name, .type = column.type});
    } else {
      change.added_columns.push_back(column);
    }
  }
  return change;
}

std::string SpellChange(const std::string& table, const TableChange& change) {
  std::vector<std::string> statements;
  std::vector<std::string> added;
  added.reserve(change.added_columns.size());
  for (const Field& column : change.added_columns)
    added.push_back(QuoteIdentifier(column.name) + " " + ToString(column.type));
  if (!added.empty())
    statements.push_back(fmt::format("ALTER TABLE {} ADD COLUMNS ({})", table, Join(added, ", ")));
  for (const ColumnChange& column : change.changed_columns) {
    statements.push_back(fmt::format("ALTER TABLE {0} CHANGE COLUMN {1} {1} {2}", table,
                                     QuoteIdentifier(column.name), ToString(column.type.value())));
  }
  return Join(statements, "; ");
}

// For records that call for no growth. Of two fields such as userId and user_id, each seems to have
// its column, and one is `unknown`.
Result<void> CheckNoTwinLeftOut(const std::vector<Field>& declared, const std::string& prefix,
                                const UnknownFields& unknown) {
  for (const Field& field : declared) {
    const std::string name = prefix + field.name;
    SKEP_TRY(CheckNoTwinLeftOut(field.type.children, name + ".", unknown));
    const auto is_it = [&](const std::string& other) { return EqualsIgnoreCase(other, name); };
    if (std::ranges::none_of(unknown | std::views::keys, is_it)) continue;
    const NameMatcher matcher(std::span(&field, 1));
    for (const Field& other : declared) {
      if (&other == &field || matcher.Find(other.name).field == NameMatcher::kNone) continue;
      return Fail(
          ErrorCode::kRefused,
          fmt::format("the fields {} and {} both fit one column, and the first would be left out",
                      Quote(name), Quote(prefix + other.name)),
          "give each a column of exactly its name with ALTER TABLE");
    }
  }
  return {};
}

Result<std::vector<Field>> LoggedGrowth(const TableState& state) {
  if (state.grown_columns.empty()) return {};
  SKEP_ASSIGN(Type grown, ParseType(state.grown_columns));
  return std::move(grown.children);
}

// Whoever has changed the catalog looks at the log again, so a change that was overtaken is mended.
Result<void> FollowLog(const Context& context, const Table& table, const Log& log) {
  Result<void> altered;
  std::vector<Field> tried;
  for (int attempt = 0; attempt < kMostAlterations; ++attempt) {
    SKEP_ASSIGN(const Tip tip, Settle(log));
    SKEP_ASSIGN(const auto logged, LoggedGrowth(tip.entry.table));
    if (logged.empty()) return {};
    SKEP_ASSIGN(const auto catalog, context.OpenCatalogAt(table.catalog));
    SKEP_ASSIGN(const TableName name, TableName::Parse(table.name));
    SKEP_ASSIGN(const CatalogTable stored, catalog->GetTable(name));
    if (stored.location != table.location) return {};
    const TableDefinition& now = stored.definition;
    const std::vector<Field> growth = FindGrowth(now.columns, now.partition_keys, logged);
    if (growth.empty()) return {};
    if (!altered && growth == tried) break;
    const TableChange change = ChangeFor(growth, now.columns);
    altered = catalog->AlterTable(name, change);
    if (altered) context.notify("new fields: " + SpellChange(table.name, change));
    tried = growth;
  }
  if (altered)
    return Fail(ErrorCode::kRefused, "the catalog does not keep the new columns of " + table.name);
  altered.error().message.insert(0, "--new-fields add: ");
  return altered;
}

}  // namespace

void AddGrowth(const std::vector<Field>& growth, std::vector<Field>& columns) {
  columns = Grown({.kind = TypeKind::kStruct, .children = std::move(columns)},
                  {.kind = TypeKind::kStruct, .children = growth})
                .children;
}

std::vector<Field> FindGrowth(const std::vector<Field>& columns, const std::vector<Field>& others,
                              const std::vector<Field>& offered) {
  std::vector<Field> known = columns;
  known.append_range(others);
  const NameMatcher matcher(known);
  std::vector<Field> growth;
  for (const Field& field : offered) {
    const int index = matcher.Find(field.name).field;
    if (index == NameMatcher::kNone) {
      if (const auto name = ColumnNames(std::span(&field.name, 1)))
        AddGrowth({{.name = name->front(), .type = field.type}}, growth);
    } else if (std::cmp_less(index, columns.size())) {
      const Field& column = columns[index];
      if (Type type = Grown(column.type, field.type); type != column.type)
        growth.push_back({.name = column.name, .type = std::move(type)});
    }
  }
  return growth;
}

MessageDecoder NewFields::Watch(MessageDecoder decode, std::vector<Field> fields,
                                std::size_t columns, Guesser guess) {
  std::vector<Field> others(fields.begin() + static_cast<std::ptrdiff_t>(columns), fields.end());
  fields.resize(columns);
  return [this, decode = std::move(decode), fields = std::move(fields), others = std::move(others),
          guess = std::move(guess)](MessageBlock& block) -> Result<DecodedRows> {
    SKEP_ASSIGN(DecodedRows rows, decode(block));
    if (rows.unknown_fields.empty()) return rows;
    std::vector<Field> declared;
    for (const std::vector<Field>& schema : rows.schemas) UniteFields(schema, declared);
    const std::vector<Field> growth = FindGrowth(fields, others, declared);
    if (adds_ && growth.empty()) SKEP_TRY(CheckNoTwinLeftOut(declared, "", rows.unknown_fields));
    const std::scoped_lock lock(mutex_);
    if (adds_ && !growth.empty()) {
      AddGrowth(growth, wanted_);
      return Fail(ErrorCode::kConflict, "the records have new fields");
    }
    bool is_news = false;
    for (const std::string& name : rows.unknown_fields | std::views::keys)
      is_news |= explained_.size() < kMostUnknownFields && explained_.insert(name).second;
    if (is_news)
      AddGrowth(declared.empty() ? FindGrowth(fields, others, guess(block)) : growth, advised_);
    return rows;
  };
}

Result<void> NewFields::Grow(const Context& context, const Table& table, const Log& log) {
  if (!adds_) return {};
  SKEP_TRY(FollowLog(context, table, log));
  // No batch is being decoded.
  if (wanted_.empty()) return {};
  const auto plan = [&](const Entry& parent, Entry& next) -> Result<bool> {
    SKEP_TRY(ConfirmTable(context, table, next.table));
    SKEP_ASSIGN(std::vector<Field> grown, LoggedGrowth(next.table));
    TableDefinition definition = next.table.definition;
    AddGrowth(FindGrowth(definition.columns, definition.partition_keys, wanted_), grown);
    if (grown.empty()) return false;
    const TableChange change = ChangeFor(
        FindGrowth(definition.columns, definition.partition_keys, grown), definition.columns);
    SKEP_TRY(change.ApplyTo(definition));
    next.note = SpellChange(table.name, change);
    next.table.grown_columns =
        ToString(Type{.kind = TypeKind::kStruct, .children = std::move(grown)});
    next.table.grown_at = next.time;
    return next.table.grown_columns != parent.table.grown_columns;
  };
  SKEP_TRY(Transaction(log).Commit({.operation = operation::kAlter, .plan = plan}));
  wanted_.clear();
  return FollowLog(context, table, log);
}

std::string NewFields::TakeAdvice(const Table& table) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Field> growth = std::exchange(advised_, {});
  return table.name.empty() ? ""
                            : SpellChange(table.name, ChangeFor(growth, table.definition.columns));
}

void PlanForgettingGrowth(Entry& next) {
  if (next.time - next.table.grown_at < kGrowthMemory) return;
  next.table.grown_columns.clear();
  next.table.grown_at = {};
}

}  // namespace skep
