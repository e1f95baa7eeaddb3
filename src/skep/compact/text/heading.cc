#include "skep/compact/text/heading.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <vector>

#include "skep/base/text.h"

namespace skep {
namespace {

std::string_view Bare(std::string_view field) {
  field = Trim(field);
  if (field.starts_with('"')) field.remove_prefix(1);
  return field;
}

bool IsNumber(std::string_view field) {
  field = Bare(field);
  if (field.starts_with('-')) field.remove_prefix(1);
  return !field.empty() && std::isdigit(static_cast<unsigned char>(field.front())) != 0;
}

bool IsName(std::string_view field) {
  const std::string name = ToLower(Bare(field));
  return !name.empty() && !IsNumber(name) && name != "\\n" && name != "null" && name != "na" &&
         name != "nan";
}

}  // namespace

std::string FindHeading(std::string_view start, bool is_likely) {
  std::vector<std::string_view> lines = Split(start, '\n');
  std::erase_if(lines,
                [](std::string_view line) { return line.starts_with('#') || Trim(line).empty(); });
  if (lines.empty() || lines[0].starts_with('{')) return {};
  const std::string_view first = lines[0].substr(0, lines[0].find('\r'));
  const std::size_t separator = first.find_first_of(",\t;|");
  const char delimiter = separator == std::string_view::npos ? ',' : first[separator];
  const std::vector<std::string_view> names = Split(first, delimiter);
  if (first.contains('\x01') || !std::ranges::all_of(names, IsName))
    return std::string(is_likely ? first : "");
  const std::vector<std::string_view> values = Split(lines.size() > 1 ? lines[1] : "", delimiter);
  if (values.size() == names.size() && std::ranges::any_of(values, IsNumber))
    return "names above numbers";
  return std::string(is_likely || names.size() > 1 ? first : "");
}

}  // namespace skep
