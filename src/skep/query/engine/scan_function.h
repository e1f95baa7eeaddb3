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
  // `scan` must outlive it. Only its fields need be set before a query is run.
  explicit ScanFunction(const Scan& scan) : scan_(scan) {}

  Result<void> Register(duckdb::Connection* connection, const std::string& name);

  // Why a read has failed, if one has. DuckDB passes on only the message.
  std::optional<Error> failure() const;

 private:
  struct Pass;
  struct Cursor;

  static void Bind(duckdb::Info* info);
  static void Begin(duckdb::Info* info);
  static void Call(duckdb::Info* info, duckdb::Chunk* output);

  Result<void> Convert(const arrow::RecordBatch& batch, Cursor& cursor) const;
  Result<void> Fill(Pass& pass, Cursor& cursor, duckdb::Chunk* output) const;

  const Scan& scan_;
  duckdb::Connection* connection_ = nullptr;
  mutable std::mutex mutex_;
  std::optional<Error> failure_;
};

}  // namespace skep::query
