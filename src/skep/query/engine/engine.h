#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "skep/base/result.h"
#include "skep/format/batch_reader.h"
#include "skep/query/engine/scan_function.h"
#include "skep/table/context.h"

namespace skep::query {

// One DuckDB in memory, which can read no file and load no extension. It spills to TMPDIR. One
// query at a time; a query's own failures are kBadInput. `context` must outlive it.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  static Result<std::shared_ptr<Engine>> Open(const Context& context);
  Engine(const Engine&) = delete;

  // Before the first scan is added. The default is UTC.
  Result<void> UseTimeZone(const std::string& timezone);
  // Returns what stands for it after FROM.
  Result<std::string> Add(Scan scan);

  // The columns that `sql` would give, without running it.
  Result<std::shared_ptr<arrow::Schema>> Describe(const std::string& sql);
  // The reader keeps the engine alive. With `names`, the columns are called as those fields are,
  // by position; so are the members of structs that have other names.
  Result<std::unique_ptr<BatchReader>> Stream(const std::string& sql,
                                              std::span<const Field> names = {});
  // The first column, as text. It must have no NULL.
  Result<std::vector<std::string>> Texts(const std::string& sql);

 private:
  class Rows;
  using Prepared = duckdb::Owned<duckdb::Prepared, &duckdb::Api::destroy_prepare>;
  using ArrowOptions = duckdb::Owned<duckdb::ArrowOptions, &duckdb::Api::destroy_arrow_options>;

  explicit Engine(const Context& context) : context_(context) {}

  Result<Prepared> Prepare(const std::string& sql);
  Result<std::shared_ptr<arrow::Schema>> SchemaOf(const Prepared& prepared,
                                                  std::span<const Field> names) const;
  ArrowOptions OptionsForArrow() const;
  Result<void> CheckScans() const;
  Failure Explain(std::string message) const;

  const Context& context_;
  bool zoneless_ = true;
  std::vector<std::unique_ptr<ScanFunction>> scans_;
  duckdb::Owned<duckdb::Database, &duckdb::Api::close> database_;
  duckdb::Owned<duckdb::Connection, &duckdb::Api::disconnect> connection_;
  std::jthread stop_watch_;
};

}  // namespace skep::query
