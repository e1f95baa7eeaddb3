#include <algorithm>
#include <utility>

#include <arrow/util/base64.h>
#include <fmt/format.h>

#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/json/json_functions.h"
#include "skep/query/functions/json/json_writer.h"
#include "skep/query/functions/times/java_pattern.h"
#include "skep/query/functions/times/time_text.h"

namespace skep::query {
namespace {

// As Java prints what Spark holds. So a map's key that is a time is a number.
std::string HeldText(Cell value) {
  switch (value.type().kind) {
    case Kind::kBoolean:
      return value.Boolean() ? "true" : "false";
    case Kind::kDecimal:
      return BigDecimalText(value.Unscaled(), value.type().scale);
    case Kind::kFloat:
      return FloatText(static_cast<float>(value.Real()));
    case Kind::kDouble:
      return DoubleText(value.Real());
    case Kind::kString:
      return std::string(value.Text());
    default:
      return std::to_string(value.Integer());
  }
}

bool HasPrintableKeys(const SqlType& type) {
  if (type.kind == Kind::kMap &&
      (type.children[0].is_nested() || type.children[0].kind == Kind::kBinary))
    return false;
  return std::ranges::all_of(type.children, HasPrintableKeys);
}

class ToJsonKernel {
 public:
  ToJsonKernel(TimeZone zone, bool omits_nulls)
      : zone_(std::move(zone)), omits_nulls_(omits_nulls) {}

  void operator()(Row in, Slot out) {
    json_.clear();
    Write(in[0]);
    out.SetText(json_);
  }

 private:
  void Write(Cell value) {
    const SqlType& type = value.type();
    if (value.is_null()) {
      json_ += "null";
    } else if (type.is_nested()) {
      json_ += type.kind == Kind::kArray ? '[' : '{';
      WriteMembers(value);
      if (json_.back() == ',') json_.pop_back();
      json_ += type.kind == Kind::kArray ? ']' : '}';
    } else if (type.kind == Kind::kString) {
      WriteString(value.Text());
    } else if (type.kind == Kind::kBinary) {
      WriteString(arrow::util::base64_encode(value.Text()));
    } else if (type.kind == Kind::kDate) {
      WriteString(DateText(value.Integer()));
    } else if (type.is_time()) {
      json_ += '"';
      if (type.kind == Kind::kTimestamp) {
        times_.Print(value.Integer(), zone_, json_);
      } else {
        wall_clocks_.Print(value.Integer(), TimeZone(), json_);
      }
      json_ += '"';
    } else if (type.is_interval()) {
      WriteString(IntervalText(value.Integer(), type));
    } else if (type.is_floating()) {
      WriteJsonReal(HeldText(value), json_);
    } else {
      json_ += HeldText(value);
    }
  }

  // Each with a comma after it.
  void WriteMembers(Cell value) {
    const SqlType& type = value.type();
    if (type.kind == Kind::kStruct) {
      for (std::size_t i = 0; i < type.names.size(); ++i) {
        if (!omits_nulls_ || !value.field(i).is_null()) WriteMember(type.names[i], value.field(i));
      }
      return;
    }
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (type.kind == Kind::kMap) {
        WriteMember(HeldText(value.key(i)), value.value(i));
      } else {
        Write(value.element(i));
        json_ += ',';
      }
    }
  }

  void WriteMember(std::string_view name, Cell value) {
    WriteString(name);
    json_ += ':';
    Write(value);
    json_ += ',';
  }

  void WriteString(std::string_view text) { WriteJsonString(text, Surrogates::kPlain, json_); }

  JavaPattern times_ =
      *JavaPattern::Compile("yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX", JavaPattern::Use::kPrinting);
  JavaPattern wall_clocks_ =
      *JavaPattern::Compile("yyyy-MM-dd'T'HH:mm:ss.SSS", JavaPattern::Use::kPrinting);
  TimeZone zone_;
  bool omits_nulls_;
  std::string json_;
};

}  // namespace

Result<Expr> ToJson(Call& call) {
  SKEP_ASSIGN(const auto omits_nulls, TakeJsonOption(call, 1, "ignoreNullFields"));
  if (omits_nulls && omits_nulls != "true" && omits_nulls != "false")
    return Refuse("the option ignoreNullFields must be true or false");
  const SqlType& type = call.type(0);
  if (type.kind == Kind::kNull) return Expr::Null(Kind::kString);
  if (!type.is_nested()) return call.WrongType(0, "a struct, an array or a map");
  if (!HasPrintableKeys(type)) return Refuse("a map whose keys are binary or nested has no JSON");
  return call.Run(Kind::kString,
                  ToJsonKernel(type.Has(Kind::kTimestamp) ? call.query.Zone() : TimeZone(),
                               omits_nulls != "false"));
}

}  // namespace skep::query
