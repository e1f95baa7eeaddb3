#include "skep/format/conventions.h"

#include <algorithm>
#include <unordered_map>

#include "skep/base/text.h"
#include "skep/schema/java_zone.h"

namespace skep {
namespace {

std::unordered_map<std::string, std::size_t> PlacesByName(std::span<const StoredField> fields) {
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < fields.size(); ++i) places.emplace(ToLower(fields[i].name), i);
  return places;
}

bool Suits(const StoredField& stored, TypeKind kind) {
  if (stored.is_time()) return kind == TypeKind::kTimestamp;
  if (stored.form == StoredField::Form::kUuid) return kind == TypeKind::kBinary;
  return kind == TypeKind::kString || kind == TypeKind::kVarchar || kind == TypeKind::kChar;
}

}  // namespace

StoredTime JulianUse::Times(const TimeZone& readers_zone) const {
  const TimeZone own = zone.empty() ? readers_zone : FindJavaZone(zone).value_or(readers_zone);
  return {own, own};
}

bool FileConventions::HasWallClocks() const {
  return local_int96 || HasForm(fields, StoredField::Form::kWallClock);
}

std::vector<StoredField> AlignFields(std::span<const Field> columns,
                                     std::span<const StoredField> known) {
  const auto places = PlacesByName(known);
  std::vector<StoredField> aligned;
  for (const Field& column : columns) {
    const auto place = places.find(ToLower(column.name));
    StoredField field = place != places.end() ? known[place->second] : StoredField();
    if (!Suits(field, column.type.kind)) field.form = StoredField::Form::kUsual;
    field.children = AlignFields(column.type.children, field.children);
    aligned.push_back(std::move(field));
  }
  return aligned;
}

void AddMissingFields(std::span<const StoredField> other, std::vector<StoredField>& known) {
  const auto places = PlacesByName(known);
  for (const StoredField& field : other) {
    if (const auto place = places.find(ToLower(field.name)); place != places.end()) {
      AddMissingFields(field.children, known[place->second].children);
    } else if (!field.name.empty()) {
      known.push_back(field);
    }
  }
}

bool HasForm(std::span<const StoredField> fields, StoredField::Form form) {
  return std::ranges::any_of(fields, [&](const StoredField& field) {
    return field.form == form || HasForm(field.children, form);
  });
}

std::string PositionProperty(FileFormat format) {
  if (!IsColumnar(format)) return {};
  return format == FileFormat::kOrc ? "orc.force.positional.evolution"
                                    : "parquet.column.index.access";
}

std::optional<bool> ReadsByPosition(const TableDefinition& table) {
  if (!IsColumnar(table.format)) return std::nullopt;
  const std::string key = PositionProperty(table.format);
  for (const Properties* properties : {&table.properties, &table.serde_properties}) {
    if (properties->contains(key)) return EqualsIgnoreCase(properties->at(key), "true");
  }
  return std::nullopt;
}

}  // namespace skep
