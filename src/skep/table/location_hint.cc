#include "skep/table/location_hint.h"

#include <utility>

#include <fmt/format.h>

namespace skep {

Failure WithLocationHint(Error error, Store& store, std::string_view name) {
  if (error.code != ErrorCode::kNotFound) return Failure(std::move(error));
  if (const auto path = store.Canonical(name)) {
    if (const auto found = store.Stat(*path)) {
      error.hint = found->is_directory
                       ? fmt::format("if you mean the directory, write ./{}", name)
                       : fmt::format("{} is a file, and the table comes first", name);
    }
  }
  return Failure(std::move(error));
}

}  // namespace skep
