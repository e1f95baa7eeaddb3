#include "skep/catalog/records.h"

#include <algorithm>
#include <random>
#include <string_view>
#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "skep/base/text.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr std::string_view kExtension = ".json";

std::string RecordPath(const std::string& directory, std::int64_t number) {
  return JoinPath(directory, fmt::format("{}{}", number, kExtension));
}

Json ViewToJson(const ViewDefinition& view, Json definition) {
  Json json = {{"text", view.text},
               {"database", view.database},
               {"query_columns", view.query_columns},
               {"timezone", view.timezone},
               {"definition", std::move(definition)}};
  if (view.ansi) json["ansi"] = *view.ansi;
  return json;
}

ViewDefinition ViewFromJson(const Json& json) {
  ViewDefinition view{.text = json.at("text"),
                      .database = json.at("database"),
                      .query_columns = json.at("query_columns"),
                      .timezone = json.at("timezone")};
  if (json.contains("ansi")) view.ansi = json["ansi"].get<bool>();
  return view;
}

void PutRecordName(Json& json, const char* key, const std::optional<RecordName>& record) {
  if (record) json[key] = {{"name", record->name.ToString()}, {"number", record->number}};
}

Result<std::optional<RecordName>> RecordNameAt(const Json& json, const char* key) {
  if (!json.contains(key)) return std::nullopt;
  SKEP_ASSIGN(TableName name, TableName::Parse(json[key].at("name").get<std::string>()));
  return RecordName{.name = std::move(name), .number = json[key].at("number")};
}

Result<std::string> Encode(const CatalogRecord& record) {
  try {
    Json json = {{"version", kFormatVersion},
                 {"location", record.location},
                 {"in_warehouse", record.in_warehouse}};
    if (record.definition) {
      Json definition = Json::parse(ToJson(*record.definition));
      if (record.view) {
        // A skep that has no views takes a record without a definition for a dropped table.
        json["view"] = ViewToJson(*record.view, std::move(definition));
      } else {
        json["external"] = record.external;
        json["definition"] = std::move(definition);
      }
    }
    PutRecordName(json, "renamed_to", record.renamed_to);
    PutRecordName(json, "renamed_from", record.renamed_from);
    return json.dump(2) + "\n";
  } catch (const Json::exception&) {
    return Fail(ErrorCode::kBadInput,
                record.view
                    ? "the view's query is not valid UTF-8"
                    : fmt::format("the location {} is not valid UTF-8", Quote(record.location)));
  }
}

Result<CatalogRecord> Decode(std::string_view bytes) {
  try {
    const Json json = Json::parse(bytes);
    if (json.at("version").get<int>() > kFormatVersion) {
      return Fail(ErrorCode::kRefused, "a newer skep wrote this catalog record", "upgrade skep");
    }
    CatalogRecord record{.location = json.at("location").get<std::string>(),
                         .in_warehouse = json.at("in_warehouse").get<bool>(),
                         .external = json.value("external", false)};
    if (json.contains("view")) record.view = ViewFromJson(json["view"]);
    if (const Json& owner = record.view ? json["view"] : json; owner.contains("definition")) {
      SKEP_ASSIGN(record.definition, ParseDefinition(owner["definition"].dump()));
    }
    SKEP_ASSIGN(record.renamed_to, RecordNameAt(json, "renamed_to"));
    SKEP_ASSIGN(record.renamed_from, RecordNameAt(json, "renamed_from"));
    return record;
  } catch (const Json::exception& exception) {
    return Fail(ErrorCode::kCorrupt,
                fmt::format("cannot read a catalog record: {}", exception.what()),
                "restore the file, or delete it and run the CREATE statement again");
  }
}

}  // namespace

Result<NumberedRecord> ReadLastRecord(Store& store, const std::string& directory) {
  NumberedRecord last;
  SKEP_ASSIGN(const auto files, ListIfPresent(store, directory));
  for (const FileInfo& file : files) {
    if (!file.name.ends_with(kExtension)) continue;
    const auto number = ParseInteger(file.name.substr(0, file.name.size() - kExtension.size()));
    last.number = std::max(last.number, number.value_or(0));
  }
  if (last.number == 0) return last;
  SKEP_ASSIGN(last.record, ReadRecord(store, directory, last.number));
  return last;
}

Result<CatalogRecord> ReadRecord(Store& store, const std::string& directory, std::int64_t number) {
  const std::string path = RecordPath(directory, number);
  SKEP_ASSIGN(const std::string bytes, ReadFile(store, path));
  auto record = Decode(bytes);
  if (!record) record.error().at = path;
  return record;
}

Result<void> AddRecord(Store& store, const std::string& directory, std::int64_t number,
                       const CatalogRecord& record) {
  SKEP_ASSIGN(const std::string bytes, Encode(record));
  SKEP_TRY(MakeDirectories(store, directory));
  std::random_device random;
  const std::string temporary =
      JoinPath(directory, fmt::format(".{:08x}{:08x}.tmp", random(), random()));
  const auto written = WriteFile(store, temporary, bytes);
  Result<void> added = written ? store.Rename(temporary, RecordPath(directory, number))
                               : Result<void>(Failure(written.error()));
  if (!added) {
    std::ignore = store.Delete(temporary);  // Nothing reads one that stays.
    return added;
  }
  return store.SyncDirectory(directory);
}

}  // namespace skep
