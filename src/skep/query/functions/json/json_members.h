#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace skep::query {

struct JsonMember {
  std::string_view name;
  std::string_view value;  // As JSON.
};

// The members of an object, in their order. A script takes many values from each line, one call at
// a time, so each thread remembers those of its latest texts. They last until its next call. None
// unless `json` is a well-formed object of a few pages at most, with no escape in a member's name.
std::optional<std::span<const JsonMember>> MembersOf(std::string_view json);

}  // namespace skep::query
