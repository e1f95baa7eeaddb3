#include "skep/catalog/metastore/values.h"

#include <utility>

namespace skep::metastore {

using thrift::Type;

Struct Numbered(std::vector<Value> values) {
  Struct numbered;
  FieldId id = 0;
  for (Value& value : values) numbered.Set(++id, std::move(value));
  return numbered;
}

Value ListOf(std::span<const std::string> texts) {
  thrift::List list{.item_type = Type::kString};
  for (const std::string& text : texts) list.items.push_back({text});
  return {std::move(list)};
}

Value ListOf(std::vector<Struct> structs) {
  thrift::List list;
  for (Struct& each : structs) list.items.push_back({std::move(each)});
  return {std::move(list)};
}

Value MapOf(const Properties& properties) {
  thrift::Map map;
  for (const auto& [key, value] : properties) {
    map.keys_and_values.push_back({key});
    map.keys_and_values.push_back({value});
  }
  return {std::move(map)};
}

std::string TextAt(const Struct& owner, FieldId id) { return owner.Or(id, std::string()); }

const Struct& StructAt(const Struct& owner, FieldId id) {
  static const Struct kEmpty;
  const auto* found = owner.Find<Struct>(id);
  return found != nullptr ? *found : kEmpty;
}

std::vector<std::string> TextsAt(const Struct& owner, FieldId id) {
  std::vector<std::string> texts;
  for (const Value& item : owner.Items(id, Type::kString)) texts.push_back(item.As<std::string>());
  return texts;
}

std::vector<Struct> StructsAt(const Struct& owner, FieldId id) {
  std::vector<Struct> structs;
  for (const Value& item : owner.Items(id, Type::kStruct)) structs.push_back(item.As<Struct>());
  return structs;
}

Properties PropertiesAt(const Struct& owner, FieldId id) {
  Properties properties;
  const auto* map = owner.Find<thrift::Map>(id);
  if (map == nullptr || map->key_type != Type::kString || map->value_type != Type::kString)
    return properties;
  const std::vector<Value>& items = map->keys_and_values;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2)
    properties[items[i].As<std::string>()] = items[i + 1].As<std::string>();
  return properties;
}

Struct& StructIn(Struct& owner, FieldId id) {
  if (owner.Find<Struct>(id) == nullptr) owner.Set(id, {Struct()});
  return *owner.Find<Struct>(id);
}

std::string Lookup(const Properties& properties, const std::string& key) {
  const auto found = properties.find(key);
  return found == properties.end() ? std::string() : found->second;
}

}  // namespace skep::metastore
