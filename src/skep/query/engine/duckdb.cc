#include "skep/query/engine/duckdb.h"

#include <dlfcn.h>
#include <array>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace skep::query::duckdb {
namespace {

constexpr std::string_view kMinorVersion = "1.5";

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
  std::string cause = api().library.missing;
  if (api().library_version != nullptr) {
    const std::string_view found = api().library_version();
    if (!found.starts_with(fmt::format("v{}.", kMinorVersion)))
      cause = fmt::format("libduckdb.so is {}, and not {}", found, kMinorVersion);
  }
  if (cause.empty()) return {};
  return Fail(ErrorCode::kRefused, "a query needs DuckDB's library: " + cause,
              fmt::format("install libduckdb {} beside skep's other libraries", kMinorVersion));
}

Result<void> FromErrorData(ErrorData* error) {
  if (error == nullptr) return {};
  const Owned<ErrorData, &Api::destroy_error_data> owned(error);
  return Fail(ErrorCode::kBadInput, api().error_data_message(error));
}

OwnedType MakeType(const SqlType& type) {
  // Those of enum DUCKDB_TYPE, by Kind.
  constexpr auto kIds =
      std::to_array<int>({4, 1, 2, 3, 4, 5, 19, 10, 11, 17, 18, 13, 12, 31, 4, 5});
  static_assert(kIds.size() == std::to_underlying(Kind::kArray));
  if (type.kind == Kind::kDecimal)
    return OwnedType(api().create_decimal_type(type.precision, type.scale));
  if (!type.is_nested())
    return OwnedType(api().create_logical_type(kIds.at(std::to_underlying(type.kind))));
  std::vector<OwnedType> owned;
  std::vector<LogicalType*> children;
  children.reserve(type.children.size());
  for (const SqlType& child : type.children)
    children.push_back(owned.emplace_back(MakeType(child)).get());
  if (type.kind == Kind::kArray) return OwnedType(api().create_list_type(children[0]));
  if (type.kind == Kind::kMap) return OwnedType(api().create_map_type(children[0], children[1]));
  std::vector<const char*> names;
  names.reserve(type.names.size());
  for (const std::string& name : type.names) names.push_back(name.c_str());
  return OwnedType(api().create_struct_type(children.data(), names.data(), names.size()));
}

}  // namespace skep::query::duckdb
