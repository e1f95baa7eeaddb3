#pragma once

#include <span>
#include <string>
#include <vector>

#include "skep/schema/table_definition.h"
#include "skep/thrift/value.h"

// The shapes of Thrift value that the metastore uses. An absent field reads as empty.
namespace skep::metastore {

using thrift::FieldId;
using thrift::Struct;
using thrift::Value;

// Fields 1, 2 and so on.
Struct Numbered(std::vector<Value> values);
Value ListOf(std::span<const std::string> texts);
Value ListOf(std::vector<Struct> structs);
Value MapOf(const Properties& properties);

std::string TextAt(const Struct& owner, FieldId id);
const Struct& StructAt(const Struct& owner, FieldId id);
std::vector<std::string> TextsAt(const Struct& owner, FieldId id);
std::vector<Struct> StructsAt(const Struct& owner, FieldId id);
Properties PropertiesAt(const Struct& owner, FieldId id);

// The same for a change. It adds the field if that is absent.
Struct& StructIn(Struct& owner, FieldId id);

std::string Lookup(const Properties& properties, const std::string& key);

}  // namespace skep::metastore
