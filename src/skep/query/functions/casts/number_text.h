#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "skep/query/types/sql_type.h"

// Numbers to and from text, as Java and Spark do it.
namespace skep::query {

// "1.0", "1.0E10", "NaN", "-Infinity"
std::string DoubleText(double value);
std::string FloatText(float value);
// With every digit of the scale, and no exponent.
std::string DecimalText(Int128 unscaled, int scale);
// As Java's BigDecimal, which gives a number below 0.000001 an exponent, as in 0E-18.
std::string BigDecimalText(Int128 unscaled, int scale);

// As a CAST reads them. None if it is no number.
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);
// Rounds half up. None also if it does not fit.
std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale);
// With `cuts_fraction`, as outside ANSI mode, "1.9" is 1.
std::optional<std::int64_t> ParseWholeNumber(std::string_view text, bool cuts_fraction);
// Without the spaces and control characters around it.
std::string_view TrimForCast(std::string_view text);

// Up to 38.
Int128 PowerOfTen(int exponent);
// The nearest.
double DecimalToDouble(Int128 unscaled, int scale);

}  // namespace skep::query
