#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "skep/base/result.h"

// Any Thrift value, as a tree. Fields go by their ids, so those that we do not know are written
// back as they were read.
namespace skep::thrift {

// Numbered as in Thrift's TType.
enum class Type : std::uint8_t {
  kNone = 0,  // What an empty container may claim to hold.
  kBool = 2,
  kByte = 3,
  kDouble = 4,
  kI16 = 6,
  kI32 = 8,
  kI64 = 10,
  kString = 11,
  kStruct = 12,
  kMap = 13,
  kSet = 14,
  kList = 15,
  kUuid = 16,
};

struct Value;
struct Field;

using FieldId = std::int16_t;
using Uuid = std::array<std::uint8_t, 16>;

// Every item must be of `item_type`.
struct List {
  Type item_type = Type::kStruct;
  bool is_set = false;
  std::vector<Value> items;
};

struct Map {
  Type key_type = Type::kString;
  Type value_type = Type::kString;
  std::vector<Value> keys_and_values;  // In turns.
};

// A field of another type than the one asked for counts as absent, as in generated code.
struct Struct {
  std::vector<Field> fields;  // No two have one id.

  template <typename T>
  const T* Find(FieldId id) const;
  template <typename T>
  T* Find(FieldId id) {
    return const_cast<T*>(std::as_const(*this).Find<T>(id));
  }

  template <typename T>
  T Or(FieldId id, const T& fallback) const {
    const T* found = Find<T>(id);
    return found != nullptr ? *found : fallback;
  }

  // The items of a list or set of `item_type`; none if it is absent.
  const std::vector<Value>& Items(FieldId id, Type item_type) const;

  bool Has(FieldId id) const;
  void Set(FieldId id, Value value);
  void Erase(FieldId id);
};

// A struct that is already in the protocol in which it will be written. Far smaller than its tree.
struct EncodedStruct {
  std::string bytes;
};

struct Value {
  std::variant<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, double, std::string,
               Uuid, List, Map, Struct, EncodedStruct>
      held;

  Type type() const;

  // The value must be a T.
  template <typename T>
  const T& As() const {
    const T* value = std::get_if<T>(&held);
    if (value == nullptr) Check(false, "a Thrift value has another type");
    return *value;
  }
  template <typename T>
  T& As() {
    return const_cast<T&>(std::as_const(*this).As<T>());
  }
};

struct Field {
  FieldId id = 0;
  Value value;
};

template <typename T>
const T* Struct::Find(FieldId id) const {
  for (const Field& field : fields) {
    if (field.id == id) return std::get_if<T>(&field.value.held);
  }
  return nullptr;
}

}  // namespace skep::thrift
