#include "skep/format/parquet/pandas_notes.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

namespace skep {
namespace {

using Json = nlohmann::json;

// The functions here throw where the notes lack something.

std::string LabelText(const Json& label) {
  return label.is_string() ? label.get<std::string>() : label.dump();
}

std::string StoredName(const Json& column) {
  return LabelText(column.at(column.contains("field_name") ? "field_name" : "name"));
}

// Nothing for mere row numbers, and for an index that is a column too.
std::optional<PandasNotes::RangeIndex> RangeOnlyInNotes(const Json& notes, const Json& index) {
  if (!index.is_object() || index.at("name").is_null()) return std::nullopt;
  PandasNotes::RangeIndex range{
      .name = LabelText(index.at("name")), .start = index.at("start"), .step = index.at("step")};
  if (range.step == 0 || std::ranges::contains(notes.at("columns"), range.name, StoredName))
    return std::nullopt;
  const __int128 span = static_cast<__int128>(index.at("stop").get<std::int64_t>()) - range.start;
  const __int128 rows = (span + range.step - (range.step > 0 ? 1 : -1)) / range.step;
  range.rows = static_cast<std::int64_t>(std::clamp<__int128>(rows, 0, INT64_MAX));
  return range;
}

// A reader that trusts such an entry needs a dictionary, or has no room for a NULL.
bool BindsValues(const Json& column) {
  const std::string type = column.at("numpy_type");
  // fastparquet names a nullable type here, and pyarrow there.
  const std::string kind = column.at("pandas_type");
  if (kind.contains("Int") || kind == "boolean") return false;
  return kind == "categorical" || type.starts_with("int") || type.starts_with("uint") ||
         type == "bool";
}

}  // namespace

std::optional<PandasNotes> PandasNotes::Parse(std::string_view json) {
  try {
    Json notes = Json::parse(json);
    PandasNotes parsed;
    if (!notes.contains("columns")) notes["columns"] = Json::array();
    for (const Json& column : notes["columns"]) {
      if (column.at("pandas_type") == "categorical")
        parsed.coded_columns.push_back(StoredName(column));
    }
    Json& levels = notes["index_columns"];
    for (Json& index : levels) {
      if (index.is_object()) {
        parsed.range_index = RangeOnlyInNotes(notes, index);
        for (const char* key : {"start", "stop", "step"}) index.erase(key);
      } else if (levels.size() > 1) {
        parsed.coded_columns.push_back(LabelText(index));
      }
    }
    for (const char* key : {"creator", "pandas_version"}) notes.erase(key);
    parsed.shared = notes.dump();
    return parsed;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string PandasNotesForNewRows(std::string_view json) {
  try {
    Json notes = Json::parse(json);
    Json levels = Json::array();
    for (const Json& index : notes.at("index_columns")) {
      if (!index.is_object()) {
        levels.push_back(index);
      } else if (const auto range = RangeOnlyInNotes(notes, index)) {
        levels.push_back(range->name);
        notes["columns"].push_back({{"name", range->name},
                                    {"field_name", range->name},
                                    {"pandas_type", "int64"},
                                    {"numpy_type", "int64"},
                                    {"metadata", nullptr}});
      }
    }
    notes["index_columns"] = std::move(levels);
    for (Json& column : notes.at("columns")) {
      if (!BindsValues(column)) continue;
      // Readers then go by the column's own type.
      column["pandas_type"] = column["numpy_type"] = "object";
      column["metadata"] = nullptr;
    }
    return notes.dump();
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace skep
