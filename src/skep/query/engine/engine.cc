#include "skep/query/engine/engine.h"

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/arrow_status.h"
#include "skep/schema/time.h"
#include "skep/query/types/sql_type.h"

namespace skep::query {
namespace {

constexpr std::string_view kCannotTake = "cannot take rows from DuckDB";

// The names must outlive the import of `schema`.
Result<void> Rename(::ArrowSchema& schema, std::span<const Field> names, bool by_position) {
  const std::span children(schema.children, schema.n_children);
  const auto find = [&](const ::ArrowSchema* child) {
    return std::ranges::find_if(
        names, [&](const Field& field) { return EqualsIgnoreCase(field.name, child->name); });
  };
  by_position = by_position || std::ranges::any_of(children, [&](const ::ArrowSchema* child) {
                  return find(child) == names.end();
                });
  if (children.size() != names.size()) {
    return Fail(
        ErrorCode::kBadInput,
        fmt::format("the query gives {} for the struct {}, which has {}",
                    Count(std::ssize(children), "field"), Quote(schema.name), names.size()));
  }
  for (std::size_t i = 0; i < children.size(); ++i) {
    const Field& field = by_position ? names[i] : *find(children[i]);
    ::ArrowSchema* inner = children[i];
    inner->name = field.name.c_str();
    const std::string_view format = inner->format;
    const TypeKind kind = field.type.kind;
    if (kind == TypeKind::kMap && format == "+m") {
      inner = inner->children[0];
    } else if (!(kind == TypeKind::kStruct && format == "+s") &&
               !(kind == TypeKind::kArray && (format == "+l" || format.starts_with("+w:")))) {
      continue;
    }
    SKEP_TRY(Rename(*inner, field.type.children, kind != TypeKind::kStruct));
  }
  return {};
}

std::vector<std::string> SettingsFor(const Context& context) {
  std::error_code unusable;
  const auto spill = std::filesystem::temp_directory_path(unusable);
  return {
      "autoinstall_known_extensions = false",
      "autoload_known_extensions = false",
      fmt::format("threads = {}", std::max(context.PoolThreads(), 1)),
      // The other half is for the files that are read and written.
      fmt::format("memory_limit = '{}B'", context.memory_bytes / 2),
      "temp_directory = " +
          DuckString(unusable ? "" : (spill / ("skep-" + context.runtime->NewId())).string()),
      "TimeZone = 'UTC'",
      "Calendar = 'gregorian'",
      // These two are as in Hive and Spark.
      "default_null_order = 'nulls_first_on_asc_last_on_desc'",
      "ieee_floating_point_ops = false",
      "enable_external_access = false",
  };
}

}  // namespace

using duckdb::api;

class Engine::Rows final : public BatchReader {
 public:
  Rows(std::shared_ptr<Engine> engine, Prepared prepared, std::shared_ptr<arrow::Schema> schema)
      : engine_(std::move(engine)),
        prepared_(std::move(prepared)),
        options_(engine_->OptionsForArrow()),
        schema_(std::move(schema)) {}
  Rows(const Rows&) = delete;
  ~Rows() override { api().destroy_result(&result_); }

  Result<void> Start() {
    if (api().execute_prepared_streaming(prepared_.get(), &result_) == 0) return {};
    const char* const error = api().result_error(&result_);
    return engine_->Explain(error != nullptr ? error : "the query did not start");
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    const duckdb::OwnedChunk chunk(api().fetch_chunk(result_));
    if (chunk.get() == nullptr) {
      // A failure looks like the end.
      if (const char* const error = api().result_error(&result_)) return engine_->Explain(error);
      SKEP_TRY(engine_->CheckScans());
      return nullptr;
    }
    ArrowArray array{};
    SKEP_TRY(duckdb::FromErrorData(api().data_chunk_to_arrow(options_.get(), chunk.get(), &array)));
    return FromArrow(arrow::ImportRecordBatch(&array, schema_), ErrorCode::kBadInput, kCannotTake);
  }

 private:
  const std::shared_ptr<Engine> engine_;
  const Prepared prepared_;
  const ArrowOptions options_;
  const std::shared_ptr<arrow::Schema> schema_;
  duckdb::QueryResult result_{};
};

Result<std::shared_ptr<Engine>> Engine::Open(const Context& context) {
  SKEP_TRY(duckdb::Load());
  std::shared_ptr<Engine> engine(new Engine(context));
  if (api().open(nullptr, engine->database_.out()) != 0 ||
      api().connect(engine->database_.get(), engine->connection_.out()) != 0)
    return Fail(ErrorCode::kIo, "DuckDB did not start");
  for (const std::string& setting : SettingsFor(context))
    SKEP_TRY(engine->Stream("SET GLOBAL " + setting));
  engine->stop_watch_ = std::jthread([self = engine.get()](const std::stop_token& closing) {
    constexpr Duration kPause{50};
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, closing, kPause, [&] { return closing.stop_requested(); })) {
      if (self->context_.StopRequested()) api().interrupt(self->connection_.get());
    }
  });
  return engine;
}

Result<void> Engine::UseTimeZone(const std::string& timezone) {
  SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(timezone));
  zoneless_ = zone.name() == "UTC";
  std::string name = zone.name();
  // DuckDB knows an offset only in whole hours, under the name that has the opposite sign.
  const bool is_offset = name.starts_with('+') || name.starts_with('-');
  if (is_offset && name.substr(3) == ":00")
    name = fmt::format("Etc/GMT{}{}", name[0] == '+' ? '-' : '+', std::stoi(name.substr(1, 2)));
  if ((!is_offset || name != zone.name()) && Stream("SET GLOBAL TimeZone = " + DuckString(name)))
    return {};
  return Fail(ErrorCode::kUsage, "a query cannot run in the time zone " + Quote(timezone),
              "name a place, such as Asia/Shanghai");
}

Result<std::string> Engine::Add(Scan scan) {
  const std::string name = fmt::format("skep_scan_{}", scans_.size());
  SKEP_ASSIGN(auto function,
              ScanFunction::Register(connection_.get(), name, std::move(scan), zoneless_));
  scans_.push_back(std::move(function));
  return name + "()";
}

Result<void> Engine::CheckScans() const {
  SKEP_TRY(context_.CheckStop());
  for (const auto& scan : scans_) {
    if (auto failure = scan->failure()) return Failure(*std::move(failure));
  }
  return {};
}

Failure Engine::Explain(std::string message) const {
  if (auto checked = CheckScans(); !checked) return Failure(std::move(checked).error());
  // It goes on to show the query as it was respelled.
  message.resize(std::min(message.find("\n\n"), message.size()));
  std::string hint;
  if (message.starts_with("Out of Memory")) {
    hint = "raise --memory; a query gets half of it";
  } else if (const auto line = message.find('\n'); line != std::string::npos) {
    hint = message.substr(line + 1, message.find('\n', line + 1) - line - 1);
  }
  if (hint.ends_with(':')) hint = "functions and their arguments are DuckDB's, not Hive's";
  return Fail(ErrorCode::kBadInput, message.substr(0, message.find('\n')), std::string(Trim(hint)));
}

Engine::ArrowOptions Engine::OptionsForArrow() const {
  ArrowOptions options;
  api().connection_get_arrow_options(connection_.get(), options.out());
  return options;
}

Result<Engine::Prepared> Engine::Prepare(const std::string& sql) {
  Prepared prepared;
  if (api().prepare(connection_.get(), sql.c_str(), prepared.out()) == 0) return prepared;
  return Explain(api().prepare_error(prepared.get()));
}

Result<std::shared_ptr<arrow::Schema>> Engine::SchemaOf(const Prepared& prepared,
                                                        std::span<const Field> names) const {
  const duckdb::Index count = api().prepared_statement_column_count(prepared.get());
  std::vector<duckdb::OwnedType> owned_types;
  std::vector<std::unique_ptr<char, duckdb::Deleter>> owned_names;
  std::vector<duckdb::LogicalType*> types;
  std::vector<const char*> given;
  for (duckdb::Index i = 0; i < count; ++i) {
    owned_types.emplace_back(api().prepared_statement_column_logical_type(prepared.get(), i));
    owned_names.emplace_back(api().prepared_statement_column_name(prepared.get(), i), api().free);
    types.push_back(owned_types.back().get());
    given.push_back(owned_names.back().get());
  }
  ::ArrowSchema schema{};
  SKEP_TRY(duckdb::FromErrorData(
      api().to_arrow_schema(OptionsForArrow().get(), types.data(), given.data(), count, &schema)));
  const auto renamed = names.empty() ? Result<void>() : Rename(schema, names, /*by_position=*/true);
  auto imported = FromArrow(arrow::ImportSchema(&schema), ErrorCode::kBadInput, kCannotTake);
  SKEP_TRY(renamed);
  return imported;
}

Result<std::shared_ptr<arrow::Schema>> Engine::Describe(const std::string& sql) {
  SKEP_ASSIGN(const Prepared prepared, Prepare(sql));
  return SchemaOf(prepared, {});
}

Result<std::unique_ptr<BatchReader>> Engine::Stream(const std::string& sql,
                                                    std::span<const Field> names) {
  SKEP_ASSIGN(Prepared prepared, Prepare(sql));
  SKEP_ASSIGN(auto schema, SchemaOf(prepared, names));
  auto rows = std::make_unique<Rows>(shared_from_this(), std::move(prepared), std::move(schema));
  SKEP_TRY(rows->Start());
  return rows;
}

Result<std::vector<std::string>> Engine::Texts(const std::string& sql) {
  SKEP_ASSIGN(const auto rows, Stream(fmt::format("SELECT CAST(#1 AS VARCHAR) FROM ({})", sql)));
  std::vector<std::string> texts;
  while (true) {
    SKEP_ASSIGN(const auto batch, rows->Next());
    if (!batch) return texts;
    const auto& column = static_cast<const arrow::StringArray&>(*batch->column(0));
    for (std::int64_t row = 0; row < column.length(); ++row) texts.push_back(column.GetString(row));
  }
}

}  // namespace skep::query
