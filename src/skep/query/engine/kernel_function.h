#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/query/engine/duckdb.h"
#include "skep/query/engine/kernel.h"

namespace skep::query {

// A Kernel as a scalar function of DuckDB. It must outlive the queries that use it.
class KernelFunction {
 public:
  struct Definition {
    std::vector<SqlType> parameters;
    SqlType result;
    bool is_lenient = false;
    Kernel kernel;
    KernelOptions options;
  };

  explicit KernelFunction(Definition definition) : definition_(std::move(definition)) {}

  Result<void> Register(duckdb::Connection* connection, const std::string& name);
  // If one of DuckDB's messages is a kernel's. It travels there, since DuckDB drops the failures
  // that it meets while it plans.
  static std::optional<KernelFault> FaultIn(std::string_view message);

 private:
  static void Call(duckdb::Info* info, duckdb::Chunk* input, duckdb::Vector* output);
  KernelFault Run(duckdb::Chunk* input, duckdb::Vector* output);
  Kernel Borrow();

  const Definition definition_;
  std::mutex mutex_;
  std::vector<Kernel> idle_;  // Copies that no thread is using.
};

// Points `open` at the memory of `vector`, which has that type. For the first use, and after it
// has grown.
void PointAt(duckdb::Vector* vector, const SqlType& type, OpenVector& open);

}  // namespace skep::query
