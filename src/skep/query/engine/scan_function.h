#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "skep/query/engine/duckdb.h"
#include "skep/query/engine/scan.h"

namespace skep::query {

// A Scan as a table function of DuckDB. It must outlive the queries that use it.
class ScanFunction {
 public:
  // With `zoneless`, times are TIMESTAMP, showing UTC. Otherwise they are TIMESTAMPTZ.
  static Result<std::unique_ptr<ScanFunction>> Register(duckdb::Connection* connection,
                                                        const std::string& name, Scan scan,
                                                        bool zoneless);

  // Why a read has failed, if one has. DuckDB passes on only the message.
  std::optional<Error> failure() const;

 private:
  struct Pass;
  struct Cursor;

  ScanFunction(duckdb::Connection* connection, Scan scan, bool zoneless)
      : connection_(connection), scan_(std::move(scan)), zoneless_(zoneless) {}

  static void Bind(duckdb::Info* info);
  static void Begin(duckdb::Info* info);
  static void Call(duckdb::Info* info, duckdb::Chunk* output);

  Result<void> Convert(const arrow::RecordBatch& batch, Cursor& cursor) const;
  Result<void> Fill(Pass& pass, Cursor& cursor, duckdb::Chunk* output) const;

  duckdb::Connection* const connection_;
  const Scan scan_;
  const bool zoneless_;
  std::vector<duckdb::OwnedType> types_;
  mutable std::mutex mutex_;
  std::optional<Error> failure_;
};

}  // namespace skep::query
