#include <fnmatch.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <fmt/format.h>
#include <set>
#include "skep/base/text.h"
#include "skep/format/json/printer.h"
#include "skep/query/types/sql_type.h"
#include "skep/rows/convert/batches.h"
#include "skep/rows/scalar_text.h"
#include "skep/sql/execute/descriptions.h"
#include "skep/sql/execute/session.h"
#include "skep/sql/execute/spelling.h"
#include "skep/table/listing.h"

namespace skep {
namespace {

// Its values are plain text.
using Listing = ResultRows;

// Hive's patterns have * or %, and | between choices.
Listing Matching(std::string column, const std::vector<std::string>& names, std::string pattern) {
  std::ranges::replace(pattern, '%', '*');
  Listing listing{.columns = {std::move(column)}};
  for (const std::string& name : names) {
    const auto matches = [&](std::string_view choice) {
      return fnmatch(std::string(Trim(choice)).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
    };
    if (pattern.empty() || std::ranges::any_of(Split(pattern, '|'), matches))
      listing.rows.push_back({name});
  }
  return listing;
}

Result<Listing> ListPartitionsOf(const Session& session, const CatalogTable& stored,
                                 const std::string& where) {
  SKEP_ASSIGN(const Table table,
              DescribeTable(session.context, session.catalog, stored, Detail::kLayout));
  const std::vector<Field>& keys = table.definition.partition_keys;
  SKEP_ASSIGN(const auto filter, PartitionFilter::Parse(where, keys));
  SKEP_ASSIGN(auto names, ListPartitionNames(*session.context.store, table));
  std::erase_if(names,
                [&](const auto& name) { return !filter.Admits(ValuesOf(name, keys.size())); });
  return Matching("partition", names, {});
}

Result<Listing> ListAboutTable(const Session& session, const ShowStatement& statement) {
  using enum ShowStatement::What;
  SKEP_ASSIGN(const CatalogTable table, session.catalog.GetTable(session.Resolve(statement.name)));
  const bool is_understood = table.obstacle.empty() ||
                             (table.view && statement.what == kCreateTable) ||
                             (table.has_plain_files && statement.what == kPartitions);
  if (!is_understood && (statement.what == kPartitions || statement.what == kCreateTable))
    SKEP_TRY(DescribeTable(session.context, session.catalog, table));
  if (statement.what == kPartitions && table.definition.partition_keys.empty())
    return Fail(ErrorCode::kBadInput, table.name.ToString() + " is not partitioned");
  if (session.checking()) return Listing();
  switch (statement.what) {
    case kPartitions:
      return ListPartitionsOf(session, table, statement.filter);
    case kCreateTable:
      return Listing{.columns = {"createtab_stmt"},
                     .rows = {{table.view ? SpellCreateView(table) : SpellCreateTable(table)}}};
    case kColumns:
      return ListColumns(table);
    case kProperties:
      return ListProperties(table, statement.filter);
    default:
      return DescribeStored(table, statement.what == kDetails);
  }
}

Result<Listing> ListNames(const Session& session, const ShowStatement& statement) {
  using enum ShowStatement::What;
  const std::string database = session.Resolve(statement.name).database;
  if (session.checking()) {
    if (statement.what != kDatabases) SKEP_TRY(session.catalog.DatabaseLocation(database));
    return Listing();
  }
  if (statement.what == kDatabases) {
    SKEP_ASSIGN(const auto names, session.catalog.ListDatabases());
    return Matching("database_name", names, statement.filter);
  }
  SKEP_ASSIGN(auto names, statement.what == kViews ? session.catalog.ListViews(database)
                                                   : session.catalog.ListTables(database));
  for (const std::string& name : session.temporaries.NamesIn(database)) {
    if (statement.what == kTables || session.temporaries.FindView({.table = name}) != nullptr)
      names.push_back(name);
  }
  return Matching("tab_name", names, statement.filter);
}

// Calls the columns as `fields` are called, by position.
class RenamedBatches final : public BatchReader {
 public:
  RenamedBatches(std::unique_ptr<BatchReader> batches, const std::vector<Field>& fields)
      : batches_(std::move(batches)) {
    arrow::FieldVector renamed = batches_->schema()->fields();
    for (std::size_t i = 0; i < renamed.size(); ++i)
      renamed[i] = renamed[i]->WithName(fields.at(i).name);
    schema_ = arrow::schema(std::move(renamed));
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    SKEP_ASSIGN(const auto batch, batches_->Next());
    if (!batch) return nullptr;
    return arrow::RecordBatch::Make(schema_, batch->num_rows(), batch->columns());
  }

 private:
  std::unique_ptr<BatchReader> batches_;
  std::shared_ptr<arrow::Schema> schema_;
};

// A name that came before, in any letter case, gets _1, _2 and so on.
std::vector<Field> WithDistinctNames(std::vector<Field> columns) {
  std::set<std::string> taken;
  for (Field& column : columns) {
    const std::string name = column.name;
    for (int i = 1; !taken.insert(ToLower(column.name)).second; ++i)
      column.name = fmt::format("{}_{}", name, i);
  }
  return columns;
}

Result<std::vector<std::vector<std::string>>> ToJsonRows(const arrow::RecordBatch& batch,
                                                         const std::vector<Field>& columns,
                                                         const TimeZone& zone) {
  std::vector rows(batch.num_rows(), std::vector<std::string>(columns.size()));
  for (int i = 0; i < batch.num_columns(); ++i) {
    const auto values = batch.column(i);
    SKEP_ASSIGN(const auto print,
                MakeJsonPrinter(columns[i].type, *batch.schema()->field(i)->type(), zone));
    for (std::int64_t row = 0; row < batch.num_rows(); ++row)
      SKEP_TRY(print(*values, row, rows[row][i]));
  }
  return rows;
}

}  // namespace

Result<void> PrintListing(const Session& session, Listing listing) {
  for (std::string& value : listing.rows | std::views::join) {
    const std::string text = std::exchange(value, {});
    if (!AppendJsonString(text, value))
      return Fail(ErrorCode::kCorrupt, Quote(text) + " is not UTF-8");
  }
  listing.wants_header = session.settings.prints_header;
  return session.Print(listing);
}

Result<StatementResult> Execute(Session& session, const SelectStatement& statement) {
  SKEP_ASSIGN(const auto query, session.Bind(statement.query, session.RulesForQuery()));
  if (session.checking()) return session.Begin("select", {});
  std::vector<Field> columns = WithDistinctNames(query.columns());
  // A union has the CHAR or VARCHAR of its first side, which the other's values need not fit.
  for (Field& column : columns) column.type = *query::StoredType(query::SqlType::Of(column.type));
  SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(query.timezone()));
  SKEP_ASSIGN(auto batches, query.Run());
  batches = std::make_unique<RenamedBatches>(std::move(batches), columns);
  SKEP_ASSIGN(const auto chunks, ReadBatches(std::move(batches), "the result", columns,
                                             {.timezone = query.timezone(), .truncate_times = true},
                                             ZonelessTimes::kLocal));
  ResultRows part{.wants_header = session.settings.prints_header};
  for (const Field& column : columns) part.columns.push_back(column.name);
  SKEP_TRY(session.Print(part));
  part.wants_header = false;
  while (true) {
    SKEP_ASSIGN(const auto chunk, chunks->Next());
    if (!chunk) return session.Begin("select", {});
    SKEP_ASSIGN(const DecodedRows decoded, chunk->Decode());
    SKEP_ASSIGN(part.rows, ToJsonRows(*decoded.batch, columns, zone));
    SKEP_TRY(session.Print(part));
  }
}

Result<StatementResult> Execute(Session& session, const ShowStatement& statement) {
  SKEP_ASSIGN(Listing listing, statement.name.table.empty() ? ListNames(session, statement)
                                                            : ListAboutTable(session, statement));
  SKEP_TRY(PrintListing(session, std::move(listing)));
  return session.Begin("show", {});
}

}  // namespace skep
