#include "skep/query/functions/aggregates/sort_key.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

namespace skep::query {
namespace {

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

void AppendWord(std::uint64_t word, std::string& key) {
  for (int shift = 56; shift >= 0; shift -= 8) key += static_cast<char>(word >> shift);
}

// No value's bytes begin with those of another, so those of its neighbours can follow.
void AppendKey(Cell cell, std::string& key) {
  key += cell.is_null() ? '\1' : '\2';
  if (cell.is_null()) return;
  switch (cell.type().kind) {
    case Kind::kBoolean:
      key += static_cast<char>(cell.Boolean());
      return;
    case Kind::kDecimal:
      AppendWord(static_cast<std::uint64_t>(cell.Unscaled() >> 64) ^ kSignBit, key);
      return AppendWord(static_cast<std::uint64_t>(cell.Unscaled()), key);
    case Kind::kFloat:
    case Kind::kDouble: {
      if (std::isnan(cell.Real())) return AppendWord(UINT64_MAX, key);
      const auto bits = std::bit_cast<std::uint64_t>(cell.Real() + 0.0);
      return AppendWord(bits >= kSignBit ? ~bits : bits | kSignBit, key);
    }
    case Kind::kString:
    case Kind::kBinary:
      for (const char byte : cell.Text()) {
        key += byte;
        if (byte == '\0') key += '\1';
      }
      key.append(2, '\0');
      return;
    case Kind::kArray:
      for (std::size_t i = 0; i < cell.size(); ++i) AppendKey(cell.element(i), key);
      key += '\0';
      return;
    case Kind::kStruct:
      for (std::size_t i = 0; i < cell.type().children.size(); ++i) AppendKey(cell.field(i), key);
      return;
    default:
      return AppendWord(static_cast<std::uint64_t>(cell.Integer()) ^ kSignBit, key);
  }
}

}  // namespace

Result<Expr> SortKey(Translation& query, const Expr& value) {
  if (value.type.Has(Kind::kMap)) return Refuse(ToString(value.type) + " has no order");
  if (!value.type.is_nested()) return value;
  return query.Run({&value, 1}, Kind::kBinary, /*is_lenient=*/false,
                   [key = std::string()](Row in, Slot out) mutable {
                     key.clear();
                     AppendKey(in[0], key);
                     out.SetText(key);
                   },
                   {.identity = "sort key"});
}

}  // namespace skep::query
