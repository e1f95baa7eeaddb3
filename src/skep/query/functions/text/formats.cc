// format_number and format_string, which are Java's DecimalFormat and Formatter for the USA.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

// A finite number in decimal, without its sign.
struct PlainDigits {
  // Reads "-12.5" or "1.25E-7".
  explicit PlainDigits(std::string_view text) : is_negative(text.starts_with('-')) {
    const std::size_t mark = text.find('E');
    digits = text.substr(0, mark).substr(is_negative ? 1 : 0);
    point = std::min(digits.find('.'), digits.size());
    digits.erase(point, 1);
    if (mark != std::string_view::npos) point += *ParseInteger(text.substr(mark + 1));
    if (point < 1) digits.insert(0, 1 - std::exchange(point, 1), '0');
    if (point > std::ssize(digits)) digits.resize(point, '0');
  }

  // Leaves exactly so many digits after the point.
  void Round(std::size_t places, bool half_even) {
    const std::size_t kept = point + places;
    bool carries = kept < digits.size() && digits[kept] >= '5';
    if (carries && half_even && digits[kept] == '5' && digits.find_last_not_of('0') == kept)
      carries = (digits[kept - 1] - '0') % 2 == 1;
    digits.resize(kept, '0');
    for (std::size_t i = kept; carries && i-- > 0;) {
      carries = digits[i] == '9';
      digits[i] = carries ? '0' : digits[i] + 1;
    }
    if (!carries) return;
    digits.insert(0, "1");
    ++point;
  }

  std::string_view whole() const { return std::string_view(digits).substr(0, point); }
  std::string_view fraction() const { return std::string_view(digits).substr(point); }

  bool is_negative;
  std::string digits;
  std::int64_t point;  // How many of them come before it; at least one.
};

// With a comma between each `group` digits, unless that is 0.
void AppendGrouped(std::string_view digits, std::size_t group, std::string& to) {
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if (i > 0 && group > 0 && (digits.size() - i) % group == 0) to += ',';
    to += digits[i];
  }
}

std::string_view TakeRun(std::string_view& text, std::string_view of) {
  const std::string_view run = text.substr(0, text.find_first_not_of(of));
  text.remove_prefix(run.size());
  return run;
}

constexpr std::size_t kMostFormatPlaces = 340;  // DecimalFormat gives a DOUBLE no more.

struct NumberLayout {
  // Takes digits and commas, and then a point and digits: "#,##0.0#".
  static std::optional<NumberLayout> Parse(std::string_view pattern) {
    if (pattern.empty()) return NumberLayout();
    const std::string_view whole = TakeRun(pattern, "#0,");
    const bool has_point = TakeRun(pattern, ".") == ".";
    NumberLayout layout;
    layout.least_whole = std::ranges::count(whole, '0');
    layout.group = whole.contains(',') ? whole.size() - 1 - whole.rfind(',') : 0;
    layout.least_places = TakeRun(pattern, "0").size();
    layout.most_places = layout.least_places + TakeRun(pattern, "#").size();
    if (!pattern.empty() || whole.ends_with(',') || has_point != (layout.most_places > 0) ||
        whole.find('#', whole.find('0')) != std::string_view::npos ||
        layout.most_places > kMostFormatPlaces) {
      return std::nullopt;
    }
    // In a pattern with a point and no 0, the # that is nearest to the point stands for a 0.
    if (has_point && layout.least_whole + layout.least_places == 0)
      (whole.empty() ? layout.least_places : layout.least_whole) = 1;
    return layout;
  }

  std::size_t least_whole = 1;
  std::size_t group = 3;
  std::size_t least_places = 0;
  std::size_t most_places = 0;
};

PlainDigits RoundedHalfEven(Cell number, std::size_t places) {
  const bool is_floating = number.type().is_floating();
  PlainDigits value(is_floating ? DoubleText(number.Real())
                                : DecimalText(number.Unscaled(), number.type().scale));
  // What looks like a tie in the shortest digits is decided by the exact value, except that Java
  // takes 5.0E-4, 5.0E-5 and so on for true ties.
  const std::size_t next = value.point + places;
  const bool is_lone_and_small = places >= 3 && value.digits.find_first_not_of('0') == next;
  if (is_floating && value.digits.find_last_not_of('0') == next && !is_lone_and_small)
    return PlainDigits(fmt::format("{:.{}f}", number.Real(), places));
  value.Round(places, /*half_even=*/true);
  return value;
}

std::string LaidOut(Cell number, const NumberLayout& layout) {
  if (number.type().is_floating() && !std::isfinite(number.Real())) {
    if (std::isnan(number.Real())) return "NaN";
    return number.Real() < 0 ? "-∞" : "∞";
  }
  const PlainDigits value = RoundedHalfEven(number, layout.most_places);
  std::string_view fraction = value.fraction();
  while (fraction.size() > layout.least_places && fraction.ends_with('0'))
    fraction.remove_suffix(1);
  std::string_view whole = value.whole();
  TakeRun(whole, "0");
  if (whole.empty() && fraction.empty()) whole = "0";
  std::string text = value.is_negative ? "-" : "";
  AppendGrouped(fmt::format("{:0>{}}", whole, layout.least_whole), layout.group, text);
  return text.append(fraction.empty() ? "" : ".").append(fraction);
}

Result<Expr> FormatNumber(Call& call) {
  if (!call.type(0).is_numeric() && call.type(0).kind != Kind::kNull)
    return call.WrongType(0, "a number");
  SKEP_ASSIGN(call.args[0], CoerceToNumber(call.query, call.args[0]));
  if (call.type(1).kind == Kind::kString) {
    SKEP_ASSIGN(const auto pattern, call.ConstantText(1));
    const auto layout = NumberLayout::Parse(pattern.value_or(""));
    if (!layout) {
      return Refuse(
          fmt::format("skep cannot use the number pattern {}", Quote(*pattern)),
          "use only digits, commas and a point, as in '#,##0.00', and add text with concat");
    }
    return call.Run(Kind::kString,
                    [layout](Row in, Slot out) { out.SetText(LaidOut(in[0], *layout)); });
  }
  if (call.type(1).kind != Kind::kInt && call.type(1).kind != Kind::kNull)
    return call.WrongType(1, "int or string");
  SKEP_TRY(call.Take(1, Kind::kInt));
  return call.Run(Kind::kString, [](Row in, Slot out) {
    if (in[1].Integer() < 0) return out.SetNull();
    const std::size_t places = in[1].Integer();
    if (places > kMostFormatPlaces)
      return out.Fail(fmt::format("skep gives at most {} decimal places", kMostFormatPlaces));
    out.SetText(LaidOut(in[0], {.least_places = places, .most_places = places}));
  });
}

// %[argument$][flags][width][.precision]letter
struct FormatField {
  bool Has(char flag) const { return flags.contains(flag); }

  std::string before;        // The plain text that leads up to it.
  std::size_t argument = 0;  // Of the call. Zero for the field that only holds the last text.
  std::string flags;
  std::int64_t width = 0;
  std::optional<std::int64_t> precision;
  char letter = 0;
};

std::optional<std::int64_t> TakeFormatNumber(std::string_view& text) {
  const std::string_view digits = TakeRun(text, "0123456789");
  if (digits.empty()) return std::nullopt;
  return ParseInteger(digits).value_or(INT64_MAX);
}

bool Suits(const FormatField& field, const SqlType& type) {
  constexpr std::int64_t kMostWidth = 1'000'000;
  if (field.width > kMostWidth || field.precision > kMostWidth) return false;
  if (field.Has('-') && field.Has('0')) return false;
  if ((field.Has('-') || field.Has('0')) && field.width == 0) return false;
  if (field.Has('+') && field.Has(' ')) return false;
  const auto has_only = [&](std::string_view flags) {
    return std::ranges::all_of(field.flags, [&](char flag) {
      return flags.contains(flag) && std::ranges::count(field.flags, flag) == 1;
    });
  };
  const bool is_null = type.kind == Kind::kNull;
  switch (field.letter) {
    case 's':
      return has_only("-") && type.kind <= Kind::kString;
    case 'd':
      return has_only("-0,+ ") && !field.precision && (is_null || type.is_integral());
    case 'x':
    case 'X':
    case 'o':
      return has_only("-0") && !field.precision && (is_null || type.is_integral());
    case 'f':
      return has_only("-0,+ ") && (is_null || type.is_floating());
    default:
      return false;
  }
}

Result<std::vector<FormatField>> ParseFormat(std::string_view rest, const Call& call) {
  std::vector<FormatField> fields(1);
  for (std::size_t next = 1; !rest.empty();) {
    FormatField& field = fields.back();
    const std::string_view start = rest;
    rest.remove_prefix(1);
    if (start[0] != '%') {
      field.before += start[0];
      continue;
    }
    if (rest.starts_with('%') || rest.starts_with('n')) {
      field.before += rest[0] == 'n' ? '\n' : '%';
      rest.remove_prefix(1);
      continue;
    }
    const auto index = TakeFormatNumber(rest);
    const bool has_index = index && rest.starts_with('$');
    rest = has_index ? rest.substr(1) : start.substr(1);
    field.argument = has_index ? *index : next++;
    field.flags = TakeRun(rest, "-0,+ ");
    field.width = TakeFormatNumber(rest).value_or(0);
    if (rest.starts_with('.'))
      field.precision = TakeFormatNumber(rest = rest.substr(1)).value_or(INT64_MAX);
    field.letter = rest.empty() ? '\0' : rest[0];
    rest.remove_prefix(SkipCharacters(rest, 1));
    const std::string shown = Quote(start.substr(0, start.size() - rest.size()));
    if (field.argument == 0 || field.argument >= call.size())
      return Refuse(shown + " has no argument");
    if (!Suits(field, call.type(field.argument))) {
      return Refuse(
          fmt::format("skep cannot format {} with {}", ToString(call.type(field.argument)), shown),
          "use %s, %d, %x or %o for an integer, or %f for a DOUBLE");
    }
    fields.emplace_back();
  }
  return fields;
}

std::string JavaObjectText(Cell value) {
  if (value.is_null()) return "null";
  switch (value.type().kind) {
    case Kind::kString:
      return std::string(value.Text());
    case Kind::kBoolean:
      return value.Boolean() ? "true" : "false";
    case Kind::kFloat:
      return FloatText(static_cast<float>(value.Real()));
    case Kind::kDouble:
      return DoubleText(value.Real());
    default:
      return BigDecimalText(value.Unscaled(), value.type().scale);
  }
}

// Counts as Java does, which leaves a question mark for half of a pair.
std::string CutToJavaLength(std::string_view text, std::int64_t length) {
  std::size_t end = 0;
  for (; end < text.size() && length > 0; end = SkipCharacters(text, 1, end)) {
    length -= BeginsPair(text[end]) ? 2 : 1;
    if (length < 0) return std::string(text.substr(0, end)) + "?";
  }
  return std::string(text.substr(0, end));
}

std::string SignedFieldText(const FormatField& field, Cell value) {
  const bool is_real = field.letter == 'f';
  if (is_real && std::isnan(value.Real())) return "NaN";
  std::string text = field.Has('+') ? "+" : field.Has(' ') ? " " : "";
  if (is_real ? std::signbit(value.Real()) : value.Integer() < 0) text = "-";
  if (is_real && std::isinf(value.Real())) return text + "Infinity";
  const std::size_t sign = text.size();
  PlainDigits number(is_real ? DoubleText(value.Real()) : std::to_string(value.Integer()));
  number.Round(field.precision.value_or(is_real ? 6 : 0), /*half_even=*/false);
  AppendGrouped(number.whole(), field.Has(',') ? 3 : 0, text);
  text.append(number.fraction().empty() ? "" : ".").append(number.fraction());
  if (field.Has('0') && std::ssize(text) < field.width)
    text.insert(sign, field.width - text.size(), '0');
  return text;
}

std::string FieldText(const FormatField& field, Cell value) {
  if (value.is_null() && field.letter == 'X') return "NULL";
  if (value.is_null() || field.letter == 's')
    return CutToJavaLength(JavaObjectText(value), field.precision.value_or(INT64_MAX));
  if (field.letter == 'd' || field.letter == 'f') return SignedFieldText(field, value);
  const int bits = 8 << (static_cast<int>(value.type().kind) - static_cast<int>(Kind::kTinyInt));
  const std::uint64_t number = value.Integer() & (UINT64_MAX >> (64 - bits));
  return fmt::format(fmt::runtime(std::string("{:0{}") + field.letter + "}"), number,
                     field.Has('0') ? field.width : 1);
}

Result<Expr> FormatString(Call& call) {
  SKEP_ASSIGN(const auto format, call.ConstantText(0));
  if (!format) return Expr::Null(Kind::kString);
  SKEP_ASSIGN(const auto fields, ParseFormat(*format, call));
  return call.Run(Kind::kString, BuildingText([fields](Row in, std::string& text) {
                    for (const FormatField& field : fields) {
                      text += field.before;
                      if (field.argument == 0) break;
                      const std::string value = FieldText(field, in[field.argument]);
                      const std::size_t spaces =
                          std::max<std::int64_t>(field.width - JavaLength(value), 0);
                      text.append(field.Has('-') ? 0 : spaces, ' ')
                          .append(value)
                          .append(field.Has('-') ? spaces : 0, ' ');
                    }
                  }),
                  {.takes_nulls = true});
}

}  // namespace

std::vector<Function> FormatFunctions() {
  return {
      {"format_number", 2, 2, FormatNumber},
      {"format_string|printf", 1, kAnyNumber, FormatString},
  };
}

}  // namespace skep::query
