#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>

#include <openssl/evp.h>
#include <xxhash.h>
#include <zlib.h>

#include "skep/query/functions/hashes/murmur.h"
#include "skep/query/functions/text/encodings.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

// Null if OpenSSL's settings forbid it. Fetching costs more than hashing a short value.
using DigestMethod = std::shared_ptr<EVP_MD>;
DigestMethod FetchDigest(const char* name) {
  return {EVP_MD_fetch(nullptr, name, nullptr), EVP_MD_free};
}

void SetDigest(const DigestMethod& method, std::string_view bytes, Slot out) {
  thread_local const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                                EVP_MD_CTX_free);
  thread_local std::string text;
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (!method || !context || EVP_DigestInit_ex2(context.get(), method.get(), nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(context.get(), digest.data(), &size) != 1) {
    return out.Fail("OpenSSL does not offer this digest here");
  }
  text.clear();
  AppendHexBytes({reinterpret_cast<const char*>(digest.data()), size}, kLowerHexDigits, text);
  out.SetText(text);
}

Result<Expr> Digest(Call& call) {
  SKEP_TRY(TakeBytes(call, 0));
  return RunByName(call, Kind::kString,
                   [method = FetchDigest(call.name == "md5" ? "MD5" : "SHA1")](Row in, Slot out) {
                     SetDigest(method, in[0].Text(), out);
                   });
}

Result<Expr> Sha2(Call& call) {
  SKEP_TRY(TakeBytes(call, 0));
  SKEP_TRY(call.Take(1, Kind::kInt));
  const std::array<std::pair<int, DigestMethod>, 5> methods = {{{256, FetchDigest("SHA256")},
                                                                {0, FetchDigest("SHA256")},
                                                                {224, FetchDigest("SHA224")},
                                                                {384, FetchDigest("SHA384")},
                                                                {512, FetchDigest("SHA512")}}};
  return RunByName(call, Kind::kString, [methods](Row in, Slot out) {
    for (const auto& [bits, method] : methods) {
      if (bits == in[1].Integer()) return SetDigest(method, in[0].Text(), out);
    }
    out.SetNull();
  });
}

Result<Expr> Crc32(Call& call) {
  SKEP_TRY(TakeBytes(call, 0));
  return RunByName(call, Kind::kBigInt, [](Row in, Slot out) {
    const std::string_view bytes = in[0].Text();
    out.SetInteger(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  });
}

std::uint64_t XxHash64(std::string_view bytes, std::uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

// Hashes values one after another, each with the hash so far as its seed.
struct ValueHasher {
  void Add(Cell value) {
    if (value.is_null()) return;
    switch (value.type().kind) {
      case Kind::kBoolean:
        return AddNumber<std::int32_t>(value.Boolean() ? 1 : 0);
      case Kind::kBigInt:
      case Kind::kTimestampNtz:
      case Kind::kTimestamp:
      case Kind::kDayTime:
        return AddNumber(value.Integer());
      case Kind::kFloat:
        return AddNumber(static_cast<float>(Canonical(value.Real())));
      case Kind::kDouble:
        return AddNumber(Canonical(value.Real()));
      case Kind::kDecimal:
        if (value.type().precision > 18) return AddBigInteger(value.Unscaled());
        return AddNumber(static_cast<std::int64_t>(value.Unscaled()));
      case Kind::kString:
      case Kind::kBinary:
        return AddBytes(value.Text());
      case Kind::kArray:
        for (std::size_t i = 0; i < value.size(); ++i) Add(value.element(i));
        return;
      case Kind::kStruct:
        for (std::size_t i = 0; i < value.type().children.size(); ++i) Add(value.field(i));
        return;
      default:
        return AddNumber(static_cast<std::int32_t>(value.Integer()));
    }
  }

  static double Canonical(double value) {
    if (std::isnan(value)) return NAN;
    return value == 0 ? 0 : value;
  }

  void AddBytes(std::string_view bytes) { hash = function(bytes, hash); }

  template <typename Number>
  void AddNumber(Number number) {
    static_assert(std::endian::native == std::endian::little);
    AddBytes({reinterpret_cast<const char*>(&number), sizeof number});
  }

  // The fewest bytes that hold it with its sign, the highest first.
  void AddBigInteger(Int128 number) {
    auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    std::size_t size = 1;
    for (Int128 rest = number >> 7; rest != 0 && rest != -1; rest >>= 8) ++size;
    std::reverse(bytes.begin(), bytes.begin() + size);
    AddBytes({bytes.data(), size});
  }

  std::uint64_t (*function)(std::string_view bytes, std::uint64_t seed);
  std::uint64_t hash = 42;
};

Result<Expr> HashValues(Call& call) {
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call.type(i).Has(Kind::kMap)) return call.WrongType(i, "of a type without a map");
  }
  const bool is_murmur = call.name == "hash";
  return RunByName(
      call, is_murmur ? Kind::kInt : Kind::kBigInt,
      [is_murmur](Row in, Slot out) {
        ValueHasher hasher{.function = is_murmur ? SparkMurmur3 : XxHash64};
        for (std::size_t i = 0; i < in.size(); ++i) hasher.Add(in[i]);
        out.SetInteger(static_cast<std::int64_t>(hasher.hash));
      },
      /*takes_nulls=*/true);
}

}  // namespace

std::vector<Function> HashFunctions() {
  return {
      {"md5|sha|sha1", 1, 1, Digest},
      {"sha2", 2, 2, Sha2},
      {"crc32", 1, 1, Crc32},
      {"hash|xxhash64", 1, kAnyNumber, HashValues},
  };
}

}  // namespace skep::query
