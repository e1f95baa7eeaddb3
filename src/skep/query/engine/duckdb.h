#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "skep/base/result.h"

struct ArrowArray;
struct ArrowSchema;

// The part of DuckDB's C interface that skep uses. The library is loaded by the first query: it is
// large, and its package comes without a header.
namespace skep::query::duckdb {

struct ArrowOptions;
struct Chunk;
struct Connection;
struct ConvertedSchema;
struct Database;
struct ErrorData;
struct Info;  // Of a bind, an init or a call.
struct LogicalType;
struct Prepared;
struct TableFunction;
struct Vector;

using Index = std::uint64_t;
using State = int;  // 0 for success.
using Callback = void (*)(Info*);
using Deleter = void (*)(void*);

struct QueryResult {
  Index unused[5];  // NOLINT(modernize-avoid-c-arrays): the C layout.
  void* internal;
};

struct Library {
  void* Find(const char* name);

  void* handle = nullptr;
  std::string missing;  // A function that it lacks.
};

template <typename Signature>
class Function {
 public:
  Function(Library& library, const char* name)
      : address_(reinterpret_cast<Signature*>(library.Find(name))) {}
  operator Signature*() const { return address_; }  // NOLINT(google-explicit-constructor)

 private:
  Signature* address_;
};

struct Api {
  Library library;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define SKEP_DUCKDB(name, ...) \
  const Function<__VA_ARGS__> name { library, "duckdb_" #name }
  SKEP_DUCKDB(open, State(const char*, Database**));
  SKEP_DUCKDB(close, void(Database**));
  SKEP_DUCKDB(connect, State(Database*, Connection**));
  SKEP_DUCKDB(disconnect, void(Connection**));
  SKEP_DUCKDB(interrupt, void(Connection*));
  SKEP_DUCKDB(free, void(void*));
  SKEP_DUCKDB(vector_size, Index());

  SKEP_DUCKDB(prepare, State(Connection*, const char*, Prepared**));
  SKEP_DUCKDB(prepare_error, const char*(Prepared*));
  SKEP_DUCKDB(destroy_prepare, void(Prepared**));
  SKEP_DUCKDB(prepared_statement_column_count, Index(Prepared*));
  SKEP_DUCKDB(prepared_statement_column_name, char*(Prepared*, Index));
  SKEP_DUCKDB(prepared_statement_column_logical_type, LogicalType*(Prepared*, Index));
  SKEP_DUCKDB(execute_prepared_streaming, State(Prepared*, QueryResult*));
  SKEP_DUCKDB(fetch_chunk, Chunk*(QueryResult));
  SKEP_DUCKDB(result_error, const char*(QueryResult*));
  SKEP_DUCKDB(destroy_result, void(QueryResult*));

  SKEP_DUCKDB(connection_get_arrow_options, void(Connection*, ArrowOptions**));
  SKEP_DUCKDB(destroy_arrow_options, void(ArrowOptions**));
  SKEP_DUCKDB(to_arrow_schema,
              ErrorData*(ArrowOptions*, LogicalType**, const char**, Index, ::ArrowSchema*));
  SKEP_DUCKDB(data_chunk_to_arrow, ErrorData*(ArrowOptions*, Chunk*, ArrowArray*));
  SKEP_DUCKDB(schema_from_arrow, ErrorData*(Connection*, ::ArrowSchema*, ConvertedSchema**));
  SKEP_DUCKDB(destroy_arrow_converted_schema, void(ConvertedSchema**));
  SKEP_DUCKDB(data_chunk_from_arrow,
              ErrorData*(Connection*, ArrowArray*, ConvertedSchema*, Chunk**));
  SKEP_DUCKDB(error_data_message, const char*(ErrorData*));
  SKEP_DUCKDB(destroy_error_data, void(ErrorData**));

  SKEP_DUCKDB(destroy_data_chunk, void(Chunk**));
  SKEP_DUCKDB(data_chunk_get_vector, Vector*(Chunk*, Index));
  SKEP_DUCKDB(data_chunk_set_size, void(Chunk*, Index));
  SKEP_DUCKDB(vector_reference_vector, void(Vector*, Vector*));
  SKEP_DUCKDB(vector_get_column_type, LogicalType*(Vector*));
  SKEP_DUCKDB(destroy_logical_type, void(LogicalType**));

  SKEP_DUCKDB(create_table_function, TableFunction*());
  SKEP_DUCKDB(destroy_table_function, void(TableFunction**));
  SKEP_DUCKDB(register_table_function, State(Connection*, TableFunction*));
  SKEP_DUCKDB(table_function_set_name, void(TableFunction*, const char*));
  SKEP_DUCKDB(table_function_set_extra_info, void(TableFunction*, void*, Deleter));
  SKEP_DUCKDB(table_function_set_bind, void(TableFunction*, Callback));
  SKEP_DUCKDB(table_function_set_init, void(TableFunction*, Callback));
  SKEP_DUCKDB(table_function_set_local_init, void(TableFunction*, Callback));
  SKEP_DUCKDB(table_function_set_function, void(TableFunction*, void (*)(Info*, Chunk*)));
  SKEP_DUCKDB(table_function_supports_projection_pushdown, void(TableFunction*, bool));
  SKEP_DUCKDB(bind_get_extra_info, void*(Info*));
  SKEP_DUCKDB(bind_add_result_column, void(Info*, const char*, LogicalType*));
  SKEP_DUCKDB(bind_set_cardinality, void(Info*, Index, bool));
  SKEP_DUCKDB(init_get_extra_info, void*(Info*));
  SKEP_DUCKDB(init_get_column_count, Index(Info*));
  SKEP_DUCKDB(init_get_column_index, Index(Info*, Index));
  SKEP_DUCKDB(init_set_init_data, void(Info*, void*, Deleter));
  SKEP_DUCKDB(init_set_max_threads, void(Info*, Index));
  SKEP_DUCKDB(function_get_extra_info, void*(Info*));
  SKEP_DUCKDB(function_get_init_data, void*(Info*));
  SKEP_DUCKDB(function_get_local_init_data, void*(Info*));
  SKEP_DUCKDB(function_set_error, void(Info*, const char*));
#undef SKEP_DUCKDB
};

// Fails with kRefused if the library is missing or too old.
Result<void> Load();
// Only after Load has succeeded.
const Api& api();

// Destroys `error`, which is null for a success.
Result<void> FromErrorData(ErrorData* error);

// Holds an object, and destroys it with one of the functions above.
template <typename T, auto kDestroy>
class Owned {
 public:
  explicit Owned(T* object = nullptr) : object_(object) {}
  Owned(Owned&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Owned() {
    if (object_ != nullptr) (api().*kDestroy)(&object_);
  }

  T* get() const { return object_; }
  // For a function that makes the object.
  T** out() { return &object_; }

 private:
  T* object_;
};

using OwnedChunk = Owned<Chunk, &Api::destroy_data_chunk>;
using OwnedType = Owned<LogicalType, &Api::destroy_logical_type>;

}  // namespace skep::query::duckdb
