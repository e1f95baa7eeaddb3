#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>

#include <fmt/format.h>

#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/numbers/operands.h"
#include "skep/query/functions/numbers/parts.h"

namespace skep::query {
namespace {

int BitsOf(const SqlType& integer) {
  return 8 << (static_cast<int>(integer.kind) - static_cast<int>(Kind::kTinyInt));
}

Result<Expr> Bitwise(Call& call) {
  SKEP_TRY(MakeOperandsNumbers(call, Kind::kInt));
  SKEP_TRY(TakeInteger(call, 0));
  SKEP_TRY(TakeInteger(call, 1));
  SKEP_ASSIGN(const SqlType type, Unify(call.query, call.args));
  return call.Sql(type, call.name == "^" ? "xor({*})" : "{0} " + call.name + " {1}");
}

Result<Expr> Complement(Call& call) {
  SKEP_TRY(TakeInteger(call, 0));
  return call.Sql(call.type(0), "~ {0}");
}

enum class Shift : std::uint8_t { kLeft, kRight, kRightUnsigned };

template <Shift kShift>
Result<Expr> Shifted(Call& call) {
  const bool is_long = call.type(0).kind == Kind::kBigInt;
  SKEP_TRY(call.Take({is_long ? Kind::kBigInt : Kind::kInt, Kind::kInt}));
  return call.Run(call.type(0), [is_long](Row in, Slot out) {
    const std::int64_t value = in[0].Integer();
    const std::int64_t count = in[1].Integer() & (is_long ? 63 : 31);
    const std::uint64_t bits = is_long ? value : value & UINT32_MAX;
    if (kShift == Shift::kRight) return out.SetInteger(value >> count);
    out.SetInteger(
        static_cast<std::int64_t>(kShift == Shift::kLeft ? bits << count : bits >> count));
  });
}

Result<Expr> BitCount(Call& call) {
  if (call.type(0).kind == Kind::kBoolean) return call.Sql(Kind::kInt, "CAST({0} AS INTEGER)");
  SKEP_TRY(TakeInteger(call, 0));
  // Spark counts the bits of a BIGINT, whatever the type.
  return call.Sql(Kind::kInt, "CAST(bit_count(CAST({0} AS BIGINT)) AS INTEGER)");
}

Result<Expr> BitGet(Call& call) {
  SKEP_TRY(TakeInteger(call, 0));
  SKEP_TRY(call.Take(1, Kind::kInt));
  return call.Run(Kind::kTinyInt, [bits = BitsOf(call.type(0))](Row in, Slot out) {
    const std::int64_t position = in[1].Integer();
    if (position < 0 || position >= bits)
      return out.Fail(fmt::format("the position {} is not from 0 to {}", position, bits - 1));
    out.SetInteger((in[0].Integer() >> position) & 1);
  });
}

void SetDigits(Slot out, std::uint64_t magnitude, int base, bool is_negative = false) {
  std::array<char, 65> text{'-'};
  char* const end = std::to_chars(text.data() + 1, text.end(), magnitude, base).ptr;
  std::transform(text.data(), end, text.data(),
                 [](char c) { return c >= 'a' ? c - 'a' + 'A' : c; });
  out.SetText({text.data() + (is_negative ? 0 : 1), end});
}

Result<Expr> Bin(Call& call) {
  SKEP_TRY(call.Take({Kind::kBigInt}));
  return call.Run(Kind::kString, [](Row in, Slot out) { SetDigits(out, in[0].Integer(), 2); });
}

// The number ends before the first character that is no digit. It has 64 bits, and a sign only if
// the new base is negative.
void ConvertBase(Row in, Slot out) {
  std::string_view text = in[0].Text();
  const std::int64_t from = in[1].Integer();
  const std::int64_t to = std::abs(in[2].Integer());
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.empty() || from < 2 || from > 36 || to < 2 || to > 36) return out.SetNull();
  const bool has_minus = text.starts_with('-');
  std::uint64_t value = 0;
  if (std::from_chars(text.data() + (has_minus ? 1 : 0), text.data() + text.size(), value,
                      static_cast<int>(from))
          .ec == std::errc::result_out_of_range) {
    if (!out.is_lenient())
      return out.Invalid([] { return "overflow: the number has over 64 bits"; });
    value = UINT64_MAX;
  }
  const bool has_top_bit = value > INT64_MAX;
  if (in[2].Integer() < 0)
    return SetDigits(out, has_top_bit ? -value : value, to, has_minus || has_top_bit);
  SetDigits(out, !has_minus ? value : has_top_bit ? UINT64_MAX : -value, to);
}

Result<Expr> Conv(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kInt}));
  return call.Run(Kind::kString, ConvertBase);
}

}  // namespace

std::vector<Function> BitFunctions() {
  return {
      {"&|^", 2, 2, Bitwise},
      {"|", 2, 2, Bitwise},
      {"~", 1, 1, Complement},
      {"<<|shiftleft", 2, 2, Shifted<Shift::kLeft>},
      {">>|shiftright", 2, 2, Shifted<Shift::kRight>},
      {">>>|shiftrightunsigned", 2, 2, Shifted<Shift::kRightUnsigned>},
      {"bit_count", 1, 1, BitCount},
      {"bit_get|getbit", 2, 2, BitGet},
      {"bin", 1, 1, Bin},
      {"conv", 3, 3, Conv},
  };
}

}  // namespace skep::query
