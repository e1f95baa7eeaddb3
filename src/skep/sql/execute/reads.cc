#include <fnmatch.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <fmt/format.h>
#include <set>
#include "skep/base/text.h"
#include "skep/format/convert/batches.h"
#include "skep/format/json/printer.h"
#include "skep/format/json/scalar_text.h"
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
  SKEP_ASSIGN(const Table table, DescribeTable(session.context, session.catalog, stored));
  const std::vector<Field>& keys = table.definition.partition_keys;
  if (keys.empty()) return Fail(ErrorCode::kBadInput, table.label() + " is not partitioned");
  SKEP_ASSIGN(const auto filter, PartitionFilter::Parse(where, keys));
  SKEP_ASSIGN(auto names, ListPartitionNames(*session.context.store, table));
  std::erase_if(names,
                [&](const auto& name) { return !filter.Admits(ValuesOf(name, keys.size())); });
  return Matching("partition", names, {});
}

Listing Describe(const CatalogTable& table, bool with_details) {
  const TableDefinition& definition = table.definition;
  Listing listing{.columns = {"col_name", "data_type", "comment"}};
  const auto add = [&](const std::vector<Field>& fields) {
    for (const Field& field : fields)
      listing.rows.push_back({field.name, ToString(field.type), field.comment});
  };
  add(definition.columns);
  add(definition.partition_keys);
  if (!definition.partition_keys.empty())
    listing.rows.push_back({"# Partition Information", "", ""});
  add(definition.partition_keys);
  if (!with_details) return listing;
  listing.rows.push_back({"# Detailed Table Information", "", ""});
  listing.rows.push_back({"Name", table.name.ToString(), ""});
  listing.rows.push_back({"Type", table.external ? "EXTERNAL" : "MANAGED", ""});
  listing.rows.push_back({"Format", std::string(ToString(definition.format)), ""});
  listing.rows.push_back({"Location", table.location, ""});
  for (const auto& [key, value] : definition.properties)
    listing.rows.push_back({"Property", key, value});
  return listing;
}

Result<Listing> ListAboutTable(const Session& session, const ShowStatement& statement) {
  using enum ShowStatement::What;
  SKEP_ASSIGN(const CatalogTable table, session.catalog.GetTable(session.Resolve(statement.name)));
  if (!table.obstacle.empty()) SKEP_TRY(DescribeTable(session.context, session.catalog, table));
  Listing listing;
  if (statement.what == kPartitions) return ListPartitionsOf(session, table, statement.filter);
  if (statement.what == kCreateTable)
    return Listing{.columns = {"createtab_stmt"}, .rows = {{SpellCreateTable(table)}}};
  if (statement.what == kColumns) {
    listing.columns = {"col_name"};
    for (const auto* fields : {&table.definition.columns, &table.definition.partition_keys}) {
      for (const Field& field : *fields) listing.rows.push_back({field.name});
    }
    return listing;
  }
  if (statement.what != kProperties) return Describe(table, statement.what == kDetails);
  listing.columns = {"key", "value"};
  for (const auto& [key, value] : table.definition.properties) {
    if (statement.filter.empty() || key == statement.filter) listing.rows.push_back({key, value});
  }
  return listing;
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
  const std::vector<Field> columns = WithDistinctNames(query.columns());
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
  Listing listing;
  if (session.checking()) {
    const TableName name = session.Resolve(statement.name);
    if (statement.what == ShowStatement::What::kTables)
      SKEP_TRY(session.catalog.DatabaseLocation(name.database));
    if (name.table.empty()) return session.Begin("show", {});
    SKEP_ASSIGN(const CatalogTable table, session.catalog.GetTable(name));
    if (statement.what == ShowStatement::What::kPartitions && table.obstacle.empty() &&
        table.definition.partition_keys.empty())
      return Fail(ErrorCode::kBadInput, name.ToString() + " is not partitioned");
  } else if (statement.what == ShowStatement::What::kDatabases) {
    SKEP_ASSIGN(const auto names, session.catalog.ListDatabases());
    listing = Matching("database_name", names, statement.filter);
  } else if (statement.what == ShowStatement::What::kTables) {
    const std::string database = session.Resolve(statement.name).database;
    SKEP_ASSIGN(auto names, session.catalog.ListTables(database));
    names.append_range(session.temporaries.NamesIn(database));
    listing = Matching("tab_name", names, statement.filter);
  } else {
    SKEP_ASSIGN(listing, ListAboutTable(session, statement));
  }
  SKEP_TRY(PrintListing(session, std::move(listing)));
  return session.Begin("show", {});
}

}  // namespace skep
