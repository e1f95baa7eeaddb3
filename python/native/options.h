#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "skep/ops/compact.h"
#include "skep/ops/overwrite.h"
#include "skep/table/context.h"

// From the dictionary that skep._options makes. A key that is missing leaves its field as it is.
namespace skep::python {

template <typename T>
void Read(const nanobind::dict& options, const char* key, T& field) {
  if (!options.contains(key)) return;
  if (!nanobind::try_cast(options[key], field))
    throw nanobind::type_error((std::string(key) + " has a value of the wrong type").c_str());
}

void Read(const nanobind::dict& options, const char* key, Duration& field);
void Read(const nanobind::dict& options, const char* key, std::optional<Duration>& field);
void ReadSize(const nanobind::dict& options, const char* key, std::int64_t& bytes);

Context ReadContext(const nanobind::dict& options);
// All but the rows and the workers. An append uses a part of it.
OverwriteOptions ReadWrite(const nanobind::dict& options);
CompactOptions ReadCompact(const nanobind::dict& options);
CompactTablesOptions ReadCompactTables(const nanobind::dict& options);

}  // namespace skep::python
