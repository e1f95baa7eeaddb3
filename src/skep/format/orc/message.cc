#include "skep/format/orc/message.h"

#include <array>
#include <bit>
#include <stdexcept>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>
#include <google/protobuf/wire_format_lite.h>

namespace skep {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;
using google::protobuf::internal::WireFormatLite;

ProtoMessage::ProtoMessage(std::string_view bytes) {
  UnknownFieldSet fields;
  if (!fields.ParseFromString(bytes)) throw std::runtime_error("a footer is malformed");
  for (int i = 0; i < fields.field_count(); ++i) {
    const UnknownField& field = fields.field(i);
    if (field.type() == UnknownField::TYPE_VARINT) {
      integers_[field.number()].push_back(field.varint());
    } else if (field.type() == UnknownField::TYPE_FIXED64) {
      doubles_[field.number()] = std::bit_cast<double>(field.fixed64());
    } else if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
      bytes_[field.number()].emplace_back(field.length_delimited());
    }
  }
}

std::optional<std::uint64_t> ProtoMessage::Integer(int field) const {
  const auto found = integers_.find(field);
  return found == integers_.end() ? std::nullopt : std::optional(found->second.back());
}

std::optional<std::int64_t> ProtoMessage::Signed(int field) const {
  return Integer(field).transform(WireFormatLite::ZigZagDecode64);
}

std::optional<double> ProtoMessage::Double(int field) const {
  const auto found = doubles_.find(field);
  return found == doubles_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> ProtoMessage::Bytes(int field) const {
  const auto found = bytes_.find(field);
  if (found == bytes_.end() || found->second.empty()) return std::nullopt;
  return found->second.back();
}

std::vector<ProtoMessage> ProtoMessage::Children(int field) const {
  const auto found = bytes_.find(field);
  if (found == bytes_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

std::vector<std::uint64_t> ProtoMessage::Packed(int field) const {
  const std::string bytes = Bytes(field).value_or("");
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                               static_cast<int>(bytes.size()));
  std::vector<std::uint64_t> values;
  for (std::uint64_t value = 0; input.ReadVarint64(&value);) values.push_back(value);
  return values;
}

void ProtoMessage::SetSigned(int field, std::int64_t value) {
  SetInteger(field, WireFormatLite::ZigZagEncode64(value));
}

void ProtoMessage::SetChildren(int field, const std::vector<ProtoMessage>& children) {
  std::vector<std::string>& values = bytes_[field];
  values.clear();
  for (const ProtoMessage& child : children) values.push_back(child.Serialize());
}

void ProtoMessage::SetPacked(int field, const std::vector<std::uint64_t>& values) {
  std::string bytes;
  std::array<std::uint8_t, 10> varint{};
  for (const std::uint64_t value : values) {
    bytes.append(varint.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
                                    value, varint.data()));
  }
  SetBytes(field, std::move(bytes));
}

std::string ProtoMessage::Serialize() const {
  UnknownFieldSet fields;
  for (const auto& [field, values] : integers_) {
    for (const std::uint64_t value : values) fields.AddVarint(field, value);
  }
  for (const auto& [field, value] : doubles_) {
    fields.AddFixed64(field, std::bit_cast<std::uint64_t>(value));
  }
  // Last, because readers look for the postscript's magic, its highest field, at its end.
  for (const auto& [field, values] : bytes_) {
    for (const std::string& value : values) fields.AddLengthDelimited(field, value);
  }
  std::string bytes;
  if (!fields.SerializeToString(&bytes)) throw std::runtime_error("a footer is too large");
  return bytes;
}

}  // namespace skep
