#include "skep/thrift/wire.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

namespace skep::thrift {
namespace {

using apache::thrift::TConfiguration;
using apache::thrift::TException;
using apache::thrift::TUuid;
using apache::thrift::protocol::TProtocol;
using apache::thrift::protocol::TProtocolException;
using apache::thrift::protocol::TType;
using apache::thrift::transport::TMemoryBuffer;
using apache::thrift::transport::TTransportException;
using CompactInMemory = apache::thrift::protocol::TCompactProtocolT<TMemoryBuffer>;

constexpr std::int32_t kMostBytes = std::numeric_limits<std::int32_t>::max();

[[noreturn]] void Reject(const char* reason) {
  throw TProtocolException(TProtocolException::INVALID_DATA, reason);
}

// Templates, since a known protocol saves a virtual call for every value.
template <typename Protocol>
class Reader {
 public:
  Reader(Protocol& protocol, const Limits& limits) : protocol_(protocol), left_(limits) {}

  Struct ReadStruct() {
    Struct whole;
    // Structs at one depth are mostly alike.
    std::uint8_t& usual_fields = usual_fields_[left_.depth % usual_fields_.size()];
    whole.fields.reserve(std::max<std::size_t>(usual_fields, 4));
    protocol_.readStructBegin(name_);
    for (int highest = std::numeric_limits<int>::min();;) {
      TType type{};
      FieldId id = 0;
      protocol_.readFieldBegin(name_, type, id);
      if (type == TType::T_STOP) break;
      if (whole.fields.size() == left_.fields_in_a_struct) Reject("a struct has too many fields");
      if (id <= highest && whole.Has(id)) Reject("a field occurs twice");
      highest = std::max<int>(highest, id);
      ReadInto(type, whole.fields.emplace_back(id).value);
      protocol_.readFieldEnd();
    }
    protocol_.readStructEnd();
    usual_fields = static_cast<std::uint8_t>(std::min<std::size_t>(whole.fields.size(), 16));
    return whole;
  }

 private:
  void ReadInto(TType type, Value& value) {
    if (--left_.values < 0) Reject("there are too many values");
    if (--left_.depth < 0) Reject("values are nested too deeply");
    auto& held = value.held;
    switch (type) {
      case TType::T_BOOL:
        protocol_.readBool(held.emplace<bool>());
        break;
      case TType::T_BYTE:
        protocol_.readByte(held.emplace<std::int8_t>());
        break;
      case TType::T_I16:
        protocol_.readI16(held.emplace<std::int16_t>());
        break;
      case TType::T_I32:
        protocol_.readI32(held.emplace<std::int32_t>());
        break;
      case TType::T_I64:
        protocol_.readI64(held.emplace<std::int64_t>());
        break;
      case TType::T_DOUBLE:
        protocol_.readDouble(held.emplace<double>());
        break;
      case TType::T_STRING:
        protocol_.readBinary(held.emplace<std::string>());
        break;
      case TType::T_UUID: {
        TUuid uuid;
        protocol_.readUUID(uuid);
        std::ranges::copy(uuid, held.emplace<Uuid>().begin());
        break;
      }
      case TType::T_STRUCT:
        held = ReadStruct();
        break;
      case TType::T_LIST:
      case TType::T_SET:
        held = ReadList(type == TType::T_SET);
        break;
      case TType::T_MAP:
        held = ReadMap();
        break;
      default:
        Reject("a value has an unknown type");
    }
    ++left_.depth;
  }

  List ReadList(bool is_set) {
    TType type{};
    std::uint32_t size = 0;
    is_set ? protocol_.readSetBegin(type, size) : protocol_.readListBegin(type, size);
    List list{.item_type = static_cast<Type>(type), .is_set = is_set};
    list.items.reserve(std::min(size, 16U));
    while (list.items.size() < size) ReadInto(type, list.items.emplace_back());
    is_set ? protocol_.readSetEnd() : protocol_.readListEnd();
    return list;
  }

  Map ReadMap() {
    TType key_type{};
    TType value_type{};
    std::uint32_t size = 0;
    protocol_.readMapBegin(key_type, value_type, size);
    Map map{.key_type = static_cast<Type>(key_type), .value_type = static_cast<Type>(value_type)};
    for (std::uint32_t i = 0; i < size; ++i) {
      ReadInto(key_type, map.keys_and_values.emplace_back());
      ReadInto(value_type, map.keys_and_values.emplace_back());
    }
    protocol_.readMapEnd();
    return map;
  }

  Protocol& protocol_;
  Limits left_;
  std::array<std::uint8_t, 16> usual_fields_{};
  std::string name_;  // Binary protocols carry no names.
};

template <typename Protocol>
struct Writer {
  Protocol& protocol;

  void operator()(bool value) { protocol.writeBool(value); }
  void operator()(std::int8_t value) { protocol.writeByte(value); }
  void operator()(std::int16_t value) { protocol.writeI16(value); }
  void operator()(std::int32_t value) { protocol.writeI32(value); }
  void operator()(std::int64_t value) { protocol.writeI64(value); }
  void operator()(double value) { protocol.writeDouble(value); }
  void operator()(const std::string& value) { protocol.writeBinary(value); }

  void operator()(const Uuid& value) {
    TUuid uuid;
    std::ranges::copy(value, uuid.begin());
    protocol.writeUUID(uuid);
  }

  void operator()(const List& list) {
    const auto type = static_cast<TType>(list.item_type);
    const auto size = static_cast<std::uint32_t>(list.items.size());
    list.is_set ? protocol.writeSetBegin(type, size) : protocol.writeListBegin(type, size);
    for (const Value& item : list.items) std::visit(*this, item.held);
    list.is_set ? protocol.writeSetEnd() : protocol.writeListEnd();
  }

  void operator()(const Map& map) {
    protocol.writeMapBegin(static_cast<TType>(map.key_type), static_cast<TType>(map.value_type),
                           static_cast<std::uint32_t>(map.keys_and_values.size() / 2));
    for (const Value& item : map.keys_and_values) std::visit(*this, item.held);
    protocol.writeMapEnd();
  }

  void operator()(const Struct& whole) {
    protocol.writeStructBegin("");
    for (const Field& field : whole.fields) {
      protocol.writeFieldBegin("", static_cast<TType>(field.value.type()), field.id);
      std::visit(*this, field.value.held);
      protocol.writeFieldEnd();
    }
    protocol.writeFieldStop();
    protocol.writeStructEnd();
  }

  void operator()(const EncodedStruct& whole) {
    protocol.getTransport()->write(reinterpret_cast<const std::uint8_t*>(whole.bytes.data()),
                                   static_cast<std::uint32_t>(whole.bytes.size()));
  }
};

}  // namespace

Result<Struct> Read(TProtocol& protocol, const Limits& limits) {
  try {
    return Reader(protocol, limits).ReadStruct();
  } catch (const TTransportException& exception) {
    return Fail(ErrorCode::kUnavailable, exception.what());
  } catch (const TException& exception) {
    return Fail(ErrorCode::kCorrupt, exception.what());
  }
}

Result<void> Write(const Struct& value, TProtocol& protocol) {
  try {
    Writer{protocol}(value);
    return {};
  } catch (const TException& exception) {
    return Fail(ErrorCode::kUnavailable, exception.what());
  }
}

Result<Struct> TakeCompact(std::string_view& bytes, const Limits& limits) {
  const auto size = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), kMostBytes));
  try {
    // An observing buffer does not write.
    const auto buffer = std::make_shared<TMemoryBuffer>(
        reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data())), size,
        TMemoryBuffer::OBSERVE, std::make_shared<TConfiguration>(kMostBytes));
    CompactInMemory protocol(buffer, /*string_limit=*/size, /*container_limit=*/size);
    Struct whole = Reader(protocol, limits).ReadStruct();
    bytes.remove_prefix(size - buffer->available_read());
    return whole;
  } catch (const TException& exception) {
    return Fail(ErrorCode::kCorrupt, exception.what());
  }
}

std::string ToCompact(const Struct& value) {
  const auto buffer = std::make_shared<TMemoryBuffer>();
  CompactInMemory protocol(buffer);
  Writer{protocol}(value);
  return buffer->getBufferAsString();
}

}  // namespace skep::thrift
