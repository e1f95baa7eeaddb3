#include "skep/ops/workers.h"

#include <utility>

#include "skep/compact/merge_runner.h"
#include "skep/input/inputs.h"
#include "skep/load/worker_messages.h"
#include "skep/table/opening.h"
#include "skep/write/setup.h"

namespace skep {
namespace {

// The table as the process that commits saw it. Its commit checks that this still holds.
Result<Table> TableOf(const Context& context, const Ticket& ticket) {
  Table table{.location = ticket.location, .name = ticket.write.table};
  SKEP_ASSIGN(table.definition, ParseDefinition(ticket.definition));
  if (ticket.metastore.empty()) return table;
  SKEP_ASSIGN(const auto catalog, context.OpenCatalogAt(ticket.metastore));
  SKEP_ASSIGN(const TableName name, TableName::Parse(table.name));
  SKEP_ASSIGN(CatalogTable named, catalog->GetTable(name));
  table.metastore = std::move(named.metastore);
  return table;
}

using Work = std::function<Result<void>(const Ticket&, const Table&, Transaction&, Receipt&)>;

Result<std::string> DoShare(const Context& context, const std::string& text, const Work& work) {
  SKEP_ASSIGN(const Ticket ticket, ParseTicket(text));
  SKEP_ASSIGN(const Table table, TableOf(context, ticket));
  Log log = MakeLog(context, ticket.state, ticket.location);
  log.metastore = table.metastore;
  if (context.store->Stat(log.StagingDirectory(ticket.txn)).Is(ErrorCode::kNotFound)) {
    return Fail(ErrorCode::kNotFound,
                "this worker does not find " + log.StagingDirectory(ticket.txn),
                "the write has ended, or this host does not share the table's storage");
  }
  const bool is_order = !ticket.inputs.empty();
  Transaction commit(std::move(log),
                     {.staging = {.placement = {.relocates = ticket.relocates},
                                  .share_of = ticket.txn,
                                  .shares_below_bytes =
                                      is_order ? 0 : MergeableBytes(ticket.write.target_bytes)}});
  Receipt receipt;
  SKEP_TRY(work(ticket, table, commit, receipt));
  SKEP_TRY(context.CheckStop());
  for (const StagedFile& file : receipt.files) {
    SKEP_ASSIGN(const auto own, commit.DefinitionFor(FolderOf(file), table.definition));
    if (own) receipt.own_definitions[FolderOf(file)] = ToJson(*own);
  }
  return ToText(receipt);
}

}  // namespace

Result<std::string> StageRows(const Context& context, const std::string& ticket,
                              const InputOptions& input) {
  const auto stage = [&](const Ticket& parsed, const Table& table, Transaction& commit,
                         Receipt& receipt) -> Result<void> {
    // Workers that each went by the table's files could end up unable to merge their own.
    const TableConventions conventions{.files = parsed.conventions};
    SKEP_ASSIGN(WriteSetup setup, SetUpWrite(context, table, parsed.write, {},
                                             /*has_record_times=*/false, &conventions));
    setup.writer.codec = parsed.write.codec;
    setup.writer.own_definition = [&](const std::string& partition) {
      return commit.DefinitionFor(partition, table.definition);
    };
    SKEP_ASSIGN(const auto inputs, Inputs::Open(context, {}, {}, input));
    SKEP_ASSIGN(WrittenRows written, inputs->Stage(setup.values, setup.writer, commit));
    receipt.rows = written.rows;
    receipt.files = std::move(written.files);
    receipt.unknown_fields = std::move(written.unknown_fields);
    return {};
  };
  return DoShare(context, ticket, stage);
}

Result<std::string> MergeStaged(const Context& context, const std::string& order) {
  const auto merge = [&](const Ticket& parsed, const Table& table, Transaction& commit,
                         Receipt& receipt) -> Result<void> {
    if (parsed.inputs.empty()) return Fail(ErrorCode::kUsage, "not an order to merge");
    SKEP_ASSIGN(const auto own, commit.DefinitionFor(parsed.partition, table.definition));
    SKEP_ASSIGN(const auto recipe, MergeRecipe::Make(context, own.value_or(table.definition), {}));
    Merge merge{.recipe = recipe, .folder = parsed.partition};
    for (const StagedFile& file : parsed.inputs)
      merge.inputs.push_back({.path = file.path, .identity = file.identity});
    MergeFile& first = merge.inputs.front();
    SKEP_ASSIGN(const FileSurvey survey,
                recipe->merger->Survey({.path = first.path, .identity = first.identity}));
    first.extension = survey.extension;
    SKEP_ASSIGN(receipt.files.emplace_back(),
                MergeRunner(context, /*verify=*/false).Stage(merge, commit));
    return {};
  };
  return DoShare(context, order, merge);
}

}  // namespace skep
