#include "skep/thrift/value.h"

#include <algorithm>

namespace skep::thrift {

const std::vector<Value>& Struct::Items(FieldId id, Type item_type) const {
  static const std::vector<Value> kNoItems;
  const List* list = Find<List>(id);
  return list != nullptr && list->item_type == item_type ? list->items : kNoItems;
}

bool Struct::Has(FieldId id) const { return std::ranges::contains(fields, id, &Field::id); }

void Struct::Set(FieldId id, Value value) {
  if (const auto same = std::ranges::find(fields, id, &Field::id); same != fields.end()) {
    same->value = std::move(value);
    return;
  }
  // The compact protocol is shortest when the ids rise.
  const auto later =
      std::ranges::find_if(fields, [&](const Field& field) { return field.id > id; });
  fields.insert(later, {id, std::move(value)});
}

void Struct::Erase(FieldId id) {
  std::erase_if(fields, [&](const Field& field) { return field.id == id; });
}

Type Value::type() const {
  using enum Type;
  static constexpr std::array kTypes = {kBool,   kByte, kI16,  kI32, kI64,    kDouble,
                                        kString, kUuid, kList, kMap, kStruct, kStruct};
  static_assert(kTypes.size() == std::variant_size_v<decltype(held)>);
  const List* list = std::get_if<List>(&held);
  return list != nullptr && list->is_set ? kSet : kTypes[held.index()];
}

}  // namespace skep::thrift
