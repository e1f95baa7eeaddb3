#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/schema/type.h"

namespace skep::query {

__extension__ using Int128 = __int128;

// Each with the type that holds it in DuckDB, where that has another name. The numbers are in the
// order in which Spark widens them.
enum class Kind : std::uint8_t {
  kNull,  // Of a bare NULL. An INTEGER that is always NULL.
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kDecimal,
  kFloat,
  kDouble,
  kString,        // VARCHAR, which must be valid UTF-8.
  kBinary,        // BLOB.
  kDate,          // Days since 1970.
  kTimestampNtz,  // TIMESTAMP: microseconds since 1970 on a wall clock.
  kTimestamp,  // TIMESTAMPTZ: microseconds since 1970 in UTC. DuckDB's own zone is never applied.
  kYearMonth,  // An interval. An INTEGER of months.
  kDayTime,    // An interval. A BIGINT of microseconds.
  kArray,
  kMap,
  kStruct,
};

enum class TimeUnit : std::uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

inline constexpr int kMostDigits = 38;

// The type of an expression, as Spark has it. Every value may be NULL, except a map's key.
struct SqlType {
  SqlType(Kind of = Kind::kNull) : kind(of) {}  // NOLINT(google-explicit-constructor)
  static SqlType Decimal(int precision, int scale);
  static SqlType Interval(TimeUnit first, TimeUnit last);
  static SqlType Array(SqlType element);
  static SqlType Map(SqlType key, SqlType value);
  // It needs a field, and names that differ in more than their case.
  static SqlType Struct(std::vector<std::string> names, std::vector<SqlType> fields);
  // CHAR and VARCHAR become STRING.
  static SqlType Of(const Type& stored);

  bool is_integral() const { return kind >= Kind::kTinyInt && kind <= Kind::kBigInt; }
  bool is_floating() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  bool is_numeric() const { return kind >= Kind::kTinyInt && kind <= Kind::kDouble; }
  bool is_time() const { return kind >= Kind::kDate && kind <= Kind::kTimestamp; }
  bool is_interval() const { return kind == Kind::kYearMonth || kind == Kind::kDayTime; }
  bool is_nested() const { return kind >= Kind::kArray; }
  // Whether it has that kind, or holds it at any depth.
  bool Has(Kind wanted) const;

  bool operator==(const SqlType&) const = default;

  Kind kind;
  int precision = 0;                 // DECIMAL.
  int scale = 0;                     // DECIMAL.
  TimeUnit first = TimeUnit::kYear;  // An interval.
  TimeUnit last = TimeUnit::kYear;   // An interval.
  std::vector<SqlType> children;     // ARRAY: the element. MAP: key and value. STRUCT: the fields.
  std::vector<std::string> names;    // STRUCT.
};

// As Spark's typeof spells it: "array<decimal(10,2)>", "void", "interval day to second".
std::string ToString(const SqlType& type);
// None if it has a bare NULL or an interval, which no table holds.
std::optional<Type> StoredType(const SqlType& type);

// In DuckDB's SQL.
std::string DuckType(const SqlType& type);
std::string DuckString(std::string_view text);
std::string DuckName(std::string_view name);

}  // namespace skep::query
