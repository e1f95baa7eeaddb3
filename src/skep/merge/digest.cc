#include "skep/merge/digest.h"

#include <algorithm>
#include <functional>

namespace skep {
namespace {

constexpr std::uint64_t kPrime = (std::uint64_t{1} << 61) - 1;
constexpr std::uint64_t kBase = 0x1b87'3593'cc9e'2d51;

// a * b + c, modulo the prime. All three are below 2^62.
std::uint64_t MultiplyAdd(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  const __uint128_t whole = (static_cast<__uint128_t>(a) * b) + c;
  const std::uint64_t folded =
      static_cast<std::uint64_t>(whole & kPrime) + static_cast<std::uint64_t>(whole >> 61);
  return folded % kPrime;
}

}  // namespace

void SequenceHash::Add(std::uint64_t item) {
  // In halves, so that no two items are equal modulo the prime.
  for (const std::uint64_t half : {item >> 32, item & 0xffff'ffff}) {
    hash_ = MultiplyAdd(hash_, kBase, half);
    shift_ = MultiplyAdd(shift_, kBase, 0);
  }
}

void SequenceHash::Add(std::string_view item) { Add(std::hash<std::string_view>()(item)); }

void SequenceHash::Append(const SequenceHash& later) {
  hash_ = MultiplyAdd(hash_, later.shift_, later.hash_);
  shift_ = MultiplyAdd(shift_, later.shift_, 0);
}

void Digest::AddUnordered(std::string_view row) { unordered += std::hash<std::string_view>()(row); }

void Digest::Append(const Digest& later) {
  unordered += later.unordered;
  rows += later.rows;
  columns.resize(std::max(columns.size(), later.columns.size()));
  for (std::size_t i = 0; i < later.columns.size(); ++i) columns[i].Append(later.columns[i]);
}

}  // namespace skep
