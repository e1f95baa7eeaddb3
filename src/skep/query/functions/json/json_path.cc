#include "skep/query/functions/json/json_path.h"

#include <algorithm>
#include <utility>

#include "skep/base/text.h"
#include "skep/query/functions/json/json_members.h"

namespace skep::query {
namespace {

// Spark's grammar allows blanks before some parts of a path, and not before others.
std::string_view AfterPathBlanks(std::string_view rest) {
  return rest.substr(std::min(rest.find_first_not_of(" \t\n\v\f\r"), rest.size()));
}

bool TakePathMark(std::string_view& rest, std::string_view mark) {
  if (!rest.starts_with(mark)) return false;
  rest.remove_prefix(mark.size());
  return true;
}

std::string_view TakePathPart(std::string_view& rest, std::string_view stops) {
  rest = AfterPathBlanks(rest);
  const std::string_view part = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(part.size());
  return part;
}

}  // namespace

bool JsonPath::Set(std::string_view path) {
  if (path != path_) {
    path_ = path;
    steps_.clear();
    has_long_index_ = false;
    can_match_ = TakePathMark(path, "$");
    while (can_match_ && !AfterPathBlanks(path).empty()) can_match_ = ReadStep(path);
  }
  return !has_long_index_;
}

bool JsonPath::ReadStep(std::string_view& rest) {
  // Spark reads these two, but finds nothing for them.
  if (rest.starts_with(".*") || AfterPathBlanks(rest).starts_with("['*']")) return false;
  if (TakePathMark(rest, ".")) {
    steps_.push_back({.kind = Step::kMember, .name = std::string(TakePathPart(rest, ".["))});
    return !steps_.back().name.empty();
  }
  if (AfterPathBlanks(rest).starts_with("['")) {
    rest = AfterPathBlanks(rest).substr(2);
    steps_.push_back({.kind = Step::kMember, .name = std::string(TakePathPart(rest, "'"))});
    return !steps_.back().name.empty() && TakePathMark(rest, "']");
  }
  if (TakePathMark(rest, "[*]")) {
    steps_.push_back({.kind = Step::kEvery});
    return true;
  }
  if (!TakePathMark(rest, "[")) return false;
  const std::string_view digits = TakePathPart(rest, "]");
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos)
    return false;
  const auto index = ParseInteger(digits);
  has_long_index_ = !index;
  steps_.push_back({.kind = Step::kIndex, .index = index.value_or(0)});
  return index && TakePathMark(rest, "]");
}

std::optional<std::string_view> JsonPath::Find(std::string_view json) {
  found_.clear();
  Target whole{.surrogates = Surrogates::kEscaped, .separator = ' '};
  if (!can_match_ || !FollowAll(json, whole) || reader_.failed() ||
      FindLoneSurrogate(found_) != std::string_view::npos)
    return std::nullopt;
  return found_;
}

bool JsonPath::FollowAll(std::string_view json, Target& target) {
  const bool names_member = !steps_.empty() && steps_[0].kind == Step::kMember;
  const auto members = names_member ? MembersOf(json) : std::nullopt;
  if (!members) return reader_.Open(json) && Follow(steps_, Style::kBare, target);
  // As FollowMember.
  return std::ranges::any_of(*members, [&](const JsonMember& member) {
    return member.name == steps_[0].name && member.value != "null" && reader_.Open(member.value) &&
           Follow(Steps(steps_).subspan(1), Style::kBare, target);
  });
}

bool JsonPath::Follow(Steps steps, Style style, Target& target) {
  using enum JsonReader::Token;
  if (steps.empty()) return WriteMatch(style, target);
  if (reader_.token() != (steps[0].kind == Step::kMember ? kBeginObject : kBeginArray)) {
    reader_.SkipChildren();
    return false;
  }
  if (steps[0].kind == Step::kMember) return FollowMember(steps, style, target);
  if (steps[0].kind == Step::kIndex) return FollowIndex(steps, style, target);
  return FollowEvery(steps, style, target);
}

bool JsonPath::WriteMatch(Style style, Target& target) {
  using enum JsonReader::Token;
  if (style == Style::kFlat && reader_.token() == kBeginArray) {
    bool matched = false;
    while (reader_.NextBefore(kEndArray)) matched |= WriteMatch(style, target);
    return matched;
  }
  if (style == Style::kBare && reader_.token() == kString) {
    found_ += reader_.Text();
  } else {
    Separate(target);
    CopyJsonValue(reader_, target.surrogates, found_);
  }
  return true;
}

// Of members with the same name, the first that has a match counts. A null is none.
bool JsonPath::FollowMember(Steps steps, Style style, Target& target) {
  using enum JsonReader::Token;
  bool matched = false;
  while (reader_.NextBefore(kEndObject)) {
    const bool is_wanted = !matched && reader_.Name() == steps[0].name;
    reader_.Next();
    if (is_wanted && reader_.token() != kNull) {
      matched = Follow(steps.subspan(1), style, target);
    } else {
      reader_.SkipChildren();
    }
  }
  return matched;
}

bool JsonPath::FollowIndex(Steps steps, Style style, Target& target) {
  if (steps.size() > 1 && steps[1].kind == Step::kEvery) style = Style::kJson;
  bool matched = false;
  for (std::int64_t i = 0; reader_.NextBefore(JsonReader::Token::kEndArray); ++i) {
    if (i == steps[0].index) {
      matched = Follow(steps.subspan(1), style, target);
    } else {
      reader_.SkipChildren();
    }
  }
  return matched;
}

// As in Hive, [*][*] flattens, and the outermost [*] puts no brackets around a single match.
bool JsonPath::FollowEvery(Steps steps, Style style, Target& target) {
  const bool is_double = steps.size() > 1 && steps[1].kind == Step::kEvery;
  const bool always_brackets = is_double || style == Style::kJson;
  const Style inner_style = is_double || style == Style::kFlat ? Style::kFlat : Style::kJson;
  const Target target_before = target;
  const std::size_t size_before = found_.size();
  Separate(target);
  const std::size_t bracket = found_.size();
  found_ += '[';
  Target array{.surrogates = always_brackets ? target.surrogates : Surrogates::kPlain};
  std::size_t matches = 0;
  while (reader_.NextBefore(JsonReader::Token::kEndArray))
    matches += Follow(steps.subspan(is_double ? 2 : 1), inner_style, array) ? 1 : 0;
  if (always_brackets || matches > 1) {
    found_ += ']';
  } else if (matches == 1) {
    found_.erase(bracket, 1);
  } else {
    found_.resize(size_before);
    target = target_before;
  }
  return matches > 0;
}

void JsonPath::Separate(Target& target) {
  if (std::exchange(target.has_values, true)) found_ += target.separator;
}

}  // namespace skep::query
