#include "skep/format/protobuf/avro_spelling.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <stdexcept>

#include <arrow/util/base64.h>
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>
#include <nlohmann/json.hpp>

#include "skep/base/text.h"
#include "skep/format/envelope/logical_values.h"
#include "skep/schema/time.h"
#include "skep/schema/type.h"

namespace skep::protobuf {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Json = nlohmann::json;

// Whether its fields are these, numbered from 1. A user's file may define a well-known name anew.
bool HasFields(const Descriptor& type, std::initializer_list<FieldDescriptor::CppType> kinds) {
  return std::cmp_equal(type.field_count(), kinds.size()) &&
         std::ranges::all_of(std::views::iota(0, type.field_count()), [&](int index) {
           const FieldDescriptor& field = *type.field(index);
           return field.number() == index + 1 && field.cpp_type() == kinds.begin()[index] &&
                  !field.is_repeated();
         });
}

// As in protobuf's own classes, a field with a default or without presence always has a value.
bool IsNullable(const FieldDescriptor& field) {
  return field.has_presence() && !field.has_default_value();
}

}  // namespace

// Throws std::invalid_argument.
class AvroSpelling::Describer {
 public:
  explicit Describer(AvroSpelling& spelling) : forms_(spelling.forms_) {}

  Json Record(const Descriptor& type, int depth) {
    if (depth > kMaxTypeDepth) throw std::invalid_argument("it is too deep");
    const auto [known, is_new] = names_.try_emplace(&type, fmt::format("type{}", names_.size()));
    if (!is_new) return known->second;
    Json record = {{"type", "record"}, {"name", known->second}, {"fields", Json::array()}};
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      Json whole;
      if (field.is_map()) {
        whole = {{"type", "map"},
                 {"values", Value(*field.message_type()->map_value(), type, depth)}};
      } else if (field.is_repeated()) {
        whole = {{"type", "array"}, {"items", Value(field, type, depth)}};
      } else {
        whole = Value(field, type, depth);
        if (IsNullable(field)) whole = Json::array({"null", whole});
      }
      record["fields"].push_back({{"name", field.name()}, {"type", std::move(whole)}});
    }
    return record;
  }

 private:
  Json Value(const FieldDescriptor& field, const Descriptor& owner, int depth) {
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_BOOL:
        return "boolean";
      case FieldDescriptor::CPPTYPE_INT32:
        return "int";
      case FieldDescriptor::CPPTYPE_UINT32:
      case FieldDescriptor::CPPTYPE_INT64:
        return "long";
      case FieldDescriptor::CPPTYPE_UINT64:
        return {{"type", "bytes"}, {"logicalType", "decimal"}, {"precision", 20}};
      case FieldDescriptor::CPPTYPE_FLOAT:
        return "float";
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return "double";
      case FieldDescriptor::CPPTYPE_MESSAGE:
        break;
      default:
        return field.type() == FieldDescriptor::TYPE_BYTES ? "bytes" : "string";
    }
    const Descriptor& type = *field.message_type();
    switch (forms_[&field] = FormOf(type, owner)) {
      case Form::kRecord:
        return Record(type, depth + 1);
      case Form::kPresence:
        return "boolean";
      case Form::kWrapper:
        return Value(*type.field(0), type, depth);
      case Form::kTimestamp:
        return {{"type", "long"}, {"logicalType", "timestamp-micros"}};
      case Form::kDate:
        return {{"type", "int"}, {"logicalType", "date"}};
      default:
        return "string";
    }
  }

  Form FormOf(const Descriptor& type, const Descriptor& owner) {
    using enum FieldDescriptor::CppType;
    const std::string_view name = type.full_name();
    if (type.is_placeholder())
      throw std::invalid_argument("it lacks the file that defines " + Quote(name));
    if (name == "google.protobuf.Timestamp" && HasFields(type, {CPPTYPE_INT64, CPPTYPE_INT32}))
      return Form::kTimestamp;
    if (name == "google.type.Date" &&
        HasFields(type, {CPPTYPE_INT32, CPPTYPE_INT32, CPPTYPE_INT32}))
      return Form::kDate;
    if (name == "confluent.type.Decimal" &&
        HasFields(type, {CPPTYPE_STRING, CPPTYPE_UINT32, CPPTYPE_INT32}))
      return Form::kDecimal;
    if (name == "google.protobuf.Struct" || name == "google.protobuf.Value" ||
        name == "google.protobuf.ListValue" || Within(type).contains(&owner))
      return Form::kJson;
    if (name.starts_with("google.protobuf.") && name.ends_with("Value") &&
        type.field_count() == 1 && type.field(0)->message_type() == nullptr &&
        !type.field(0)->is_repeated())
      return Form::kWrapper;
    return type.field_count() == 0 ? Form::kPresence : Form::kRecord;
  }

  // The type, and those that it holds at any depth.
  const std::set<const Descriptor*>& Within(const Descriptor& type) {
    std::set<const Descriptor*>& found = within_[&type];
    for (std::vector waiting{&type}; !waiting.empty();) {
      const Descriptor* const next = waiting.back();
      waiting.pop_back();
      if (next == nullptr || !found.insert(next).second) continue;
      for (int i = 0; i < next->field_count(); ++i)
        waiting.push_back(next->field(i)->message_type());
    }
    return found;
  }

  std::unordered_map<const FieldDescriptor*, Form>& forms_;
  std::map<const Descriptor*, std::string> names_;
  std::map<const Descriptor*, std::set<const Descriptor*>> within_;
};

// Throws std::invalid_argument.
class AvroSpelling::Speller {
 public:
  Speller(const AvroSpelling& spelling, std::string& out) : spelling_(spelling), out_(out) {}

  void Record(const Message& message) {
    CheckUnknown(message, /*spells_enums=*/true);
    const Descriptor& type = *message.GetDescriptor();
    const auto& reflection = *message.GetReflection();
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      if (const auto number = UnnamedValue(message, field)) {
        if (IsNullable(field)) Long(1);
        Bytes(std::to_string(*number));
        continue;
      }
      if (!field.is_repeated()) {
        const bool is_null = IsNullable(field) && !reflection.HasField(message, &field);
        if (IsNullable(field)) Long(is_null ? 0 : 1);
        if (!is_null) Value(message, field, kSingle);
        continue;
      }
      const int count = reflection.FieldSize(message, &field);
      if (field.is_map()) {
        Entries(message, field, count);
      } else if (count > 0) {
        Long(count);
        for (int item = 0; item < count; ++item) Value(message, field, item);
      }
      Long(0);
    }
  }

 private:
  static constexpr int kSingle = -1;

  // The library keeps a value that a closed enum lacks among the unknown fields.
  static std::optional<std::int32_t> UnnamedValue(const Message& message,
                                                  const FieldDescriptor& field) {
    std::optional<std::int32_t> number;
    if (field.enum_type() == nullptr || field.is_repeated()) return number;
    const auto& unknown = message.GetReflection()->GetUnknownFields(message);
    for (int i = 0; i < unknown.field_count(); ++i) {
      const auto& each = unknown.field(i);
      if (each.number() == field.number() &&
          each.type() == google::protobuf::UnknownField::TYPE_VARINT)
        number = static_cast<std::int32_t>(each.varint());
    }
    return number;
  }

  void CheckUnknownWithin(const Message& message) const {
    const auto& reflection = *message.GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const FieldDescriptor* const field : fields) {
      if (field->message_type() == nullptr) continue;
      for (int i = 0; i < (field->is_repeated() ? reflection.FieldSize(message, field) : 1); ++i) {
        const Message& inner = field->is_repeated()
                                   ? reflection.GetRepeatedMessage(message, field, i)
                                   : reflection.GetMessage(message, field);
        CheckUnknown(inner, /*spells_enums=*/false);
        CheckUnknownWithin(inner);
      }
    }
  }

  void CheckUnknown(const Message& message, bool spells_enums) const {
    const auto& unknown = message.GetReflection()->GetUnknownFields(message);
    for (int i = 0; i < unknown.field_count(); ++i) {
      const int number = unknown.field(i).number();
      const FieldDescriptor* const known = message.GetDescriptor()->FindFieldByNumber(number);
      if (known == nullptr) {
        // The table may have a column for it, which would be NULL.
        throw std::invalid_argument(fmt::format(
            "it has the field number {} in {}, which its schema lacks; use the producer's schema",
            number, message.GetTypeName()));
      }
      if (!spells_enums || !UnnamedValue(message, *known)) {
        throw std::invalid_argument(
            fmt::format("{} has a value that its type lacks", known->full_name()));
      }
    }
  }

  static std::string KeyOf(const Message& entry) {
    const FieldDescriptor* const key = entry.GetDescriptor()->map_key();
    const auto& from = *entry.GetReflection();
    switch (key->cpp_type()) {
      case FieldDescriptor::CPPTYPE_BOOL:
        return from.GetBool(entry, key) ? "true" : "false";
      case FieldDescriptor::CPPTYPE_INT32:
        return std::to_string(from.GetInt32(entry, key));
      case FieldDescriptor::CPPTYPE_UINT32:
        return std::to_string(from.GetUInt32(entry, key));
      case FieldDescriptor::CPPTYPE_INT64:
        return std::to_string(from.GetInt64(entry, key));
      case FieldDescriptor::CPPTYPE_UINT64:
        return std::to_string(from.GetUInt64(entry, key));
      default:
        return from.GetString(entry, key);
    }
  }

  // Of a key that occurs twice, the last counts.
  void Entries(const Message& message, const FieldDescriptor& field, int count) {
    std::map<std::string, const Message*> entries;
    for (int item = 0; item < count; ++item) {
      const Message& entry = message.GetReflection()->GetRepeatedMessage(message, &field, item);
      entries[KeyOf(entry)] = &entry;
    }
    if (!entries.empty()) Long(std::ssize(entries));
    for (const auto& [key, entry] : entries) {
      CheckUnknown(*entry, /*spells_enums=*/false);
      Bytes(key);
      Value(*entry, *field.message_type()->map_value(), kSingle);
    }
  }

  void Value(const Message& message, const FieldDescriptor& field, int item) {
    const auto& from = *message.GetReflection();
// NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a name.
#define SKEP_GET(Kind)                               \
  (item == kSingle ? from.Get##Kind(message, &field) \
                   : from.GetRepeated##Kind(message, &field, item))
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_BOOL:
        return out_.push_back(SKEP_GET(Bool) ? '\1' : '\0');
      case FieldDescriptor::CPPTYPE_INT32:
        return Long(SKEP_GET(Int32));
      case FieldDescriptor::CPPTYPE_UINT32:
        return Long(SKEP_GET(UInt32));
      case FieldDescriptor::CPPTYPE_INT64:
        return Long(SKEP_GET(Int64));
      case FieldDescriptor::CPPTYPE_UINT64:
        Long(1 + sizeof(std::uint64_t));
        out_.push_back('\0');
        return Fixed(std::byteswap(SKEP_GET(UInt64)));
      case FieldDescriptor::CPPTYPE_FLOAT:
        return Fixed(SKEP_GET(Float));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return Fixed(SKEP_GET(Double));
      case FieldDescriptor::CPPTYPE_ENUM: {
        const int number = SKEP_GET(EnumValue);
        const auto* const named = field.enum_type()->FindValueByNumber(number);
        return named != nullptr ? Bytes(named->name()) : Bytes(std::to_string(number));
      }
      case FieldDescriptor::CPPTYPE_STRING:
        return Bytes(SKEP_GET(String));
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Inner(SKEP_GET(Message), field);
    }
#undef SKEP_GET
  }

  void Inner(const Message& message, const FieldDescriptor& field) {
    const Form form = spelling_.forms_.at(&field);
    if (form == Form::kRecord) return Record(message);
    CheckUnknown(message, /*spells_enums=*/false);
    const auto& from = *message.GetReflection();
    const auto part = [&](int index) { return message.GetDescriptor()->field(index); };
    const auto require = [&](bool holds, std::string_view otherwise) {
      if (!holds) throw std::invalid_argument(fmt::format("{} {}", field.full_name(), otherwise));
    };
    if (form == Form::kPresence) {
      out_.push_back('\1');
    } else if (form == Form::kWrapper) {
      Value(message, *part(0), kSingle);
    } else if (form == Form::kTimestamp) {
      const std::int64_t seconds = from.GetInt64(message, part(0));
      const std::int32_t nanos = from.GetInt32(message, part(1));
      require(IsWithinYears(FloorDivide(seconds, kSecondsPerDay)) && nanos >= 0 &&
                  nanos < 1'000'000'000,
              "is no time of the years 0001 to 9999");
      require(nanos % 1000 == 0 || spelling_.truncate_times_,
              "has digits beyond a microsecond, which --truncate-times drops");
      Long((seconds * kMicrosPerSecond) + (nanos / 1000));
    } else if (form == Form::kDate) {
      const int year = from.GetInt32(message, part(0));
      const auto month = static_cast<unsigned>(from.GetInt32(message, part(1)));
      const auto day = static_cast<unsigned>(from.GetInt32(message, part(2)));
      const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
      require(year >= 1 && year <= 9999 && month <= 12 && day <= 31 && date.ok(),
              "is no whole date");
      Long(std::chrono::sys_days(date).time_since_epoch().count());
    } else if (form == Form::kDecimal) {
      const std::string unscaled = from.GetString(message, part(0));
      const auto text =
          SpellBase64Decimal(arrow::util::base64_encode(unscaled), from.GetInt32(message, part(2)));
      require(text.has_value(), "is no decimal");
      Bytes(text.value_or(""));
    } else {
      CheckUnknownWithin(message);
      std::string text;
      const auto printed = google::protobuf::json::MessageToJsonString(
          message, &text, {.preserve_proto_field_names = true});
      require(printed.ok(), fmt::format("has no spelling in JSON: {}", printed.message()));
      Bytes(text);
    }
  }

  void Long(std::int64_t number) {
    auto rest = (static_cast<std::uint64_t>(number) << 1U) ^ (number < 0 ? ~std::uint64_t{0} : 0);
    for (; rest >= 0x80U; rest >>= 7U) out_.push_back(static_cast<char>(rest | 0x80U));
    out_.push_back(static_cast<char>(rest));
  }
  void Bytes(std::string_view bytes) {
    Long(std::ssize(bytes));
    out_ += bytes;
  }
  void Fixed(auto value) { out_.append(reinterpret_cast<const char*>(&value), sizeof(value)); }

  const AvroSpelling& spelling_;
  std::string& out_;
};

Result<AvroSpelling> AvroSpelling::Make(const Descriptor& type, bool truncate_times) {
  AvroSpelling spelling;
  spelling.truncate_times_ = truncate_times;
  try {
    const std::string text = Describer(spelling).Record(type, 1).dump();
    auto schema = avro::ParseSchema(std::span(&text, 1));
    if (!schema) throw std::invalid_argument("it has no field, or is too large or too deep");
    spelling.schema_ = *std::move(schema);
    return spelling;
  } catch (const std::exception& error) {
    return Fail(ErrorCode::kBadInput,
                fmt::format("cannot use the message type {}: {}", type.full_name(), error.what()));
  }
}

Result<void> AvroSpelling::Spell(const Message& message, std::string& out) const {
  try {
    Speller(*this, out).Record(message);
    return {};
  } catch (const std::invalid_argument& error) {
    return Fail(ErrorCode::kBadInput, error.what());
  }
}

}  // namespace skep::protobuf
