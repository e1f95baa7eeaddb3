#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skep {

// A Protocol Buffers message, by field number. ORC's library does not publish the classes of its
// footers; the numbers are those of orc_proto.proto in the ORC specification.
class ProtoMessage {
 public:
  ProtoMessage() = default;
  // Throws if `bytes` is not a message.
  explicit ProtoMessage(std::string_view bytes);

  std::optional<std::uint64_t> Integer(int field) const;
  std::optional<std::int64_t> Signed(int field) const;  // For sint32 and sint64.
  std::optional<double> Double(int field) const;
  std::optional<std::string> Bytes(int field) const;
  // Empty if it is absent.
  ProtoMessage Child(int field) const { return ProtoMessage(Bytes(field).value_or("")); }
  std::vector<ProtoMessage> Children(int field) const;
  std::vector<std::uint64_t> Packed(int field) const;

  void SetInteger(int field, std::uint64_t value) { integers_[field] = {value}; }
  void SetSigned(int field, std::int64_t value);
  void SetDouble(int field, double value) { doubles_[field] = value; }
  void SetBytes(int field, std::string value) { bytes_[field] = {std::move(value)}; }
  void SetChild(int field, const ProtoMessage& child) { SetBytes(field, child.Serialize()); }
  void SetChildren(int field, const std::vector<ProtoMessage>& children);
  void SetPacked(int field, const std::vector<std::uint64_t>& values);

  std::string Serialize() const;

 private:
  std::map<int, std::vector<std::uint64_t>> integers_;
  std::map<int, double> doubles_;
  std::map<int, std::vector<std::string>> bytes_;
};

}  // namespace skep
