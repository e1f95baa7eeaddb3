#include "skep/query/engine/duckdb.h"

#include <dlfcn.h>

namespace skep::query::duckdb {
namespace {

Library OpenLibrary() {
  Library library{.handle = dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL)};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread.
  if (library.handle == nullptr) library.missing = dlerror();
  return library;
}

}  // namespace

void* Library::Find(const char* name) {
  if (handle == nullptr) return nullptr;
  void* const address = dlsym(handle, name);
  if (address == nullptr) missing = std::string("libduckdb.so lacks ") + name;
  return address;
}

const Api& api() {
  static const Api loaded{.library = OpenLibrary()};
  return loaded;
}

Result<void> Load() {
  if (api().library.missing.empty()) return {};
  return Fail(ErrorCode::kRefused, "a query needs DuckDB's library: " + api().library.missing,
              "install libduckdb 1.5 beside skep's other libraries");
}

Result<void> FromErrorData(ErrorData* error) {
  if (error == nullptr) return {};
  const Owned<ErrorData, &Api::destroy_error_data> owned(error);
  return Fail(ErrorCode::kBadInput, api().error_data_message(error));
}

}  // namespace skep::query::duckdb
