#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skep/query/functions/json/json_reader.h"
#include "skep/query/functions/json/json_writer.h"

namespace skep::query {

// Follows a path of get_json_object. It keeps its buffers from one text to the next.
class JsonPath {
 public:
  // False if an index has too many digits. Any other malformed path just matches nothing.
  bool Set(std::string_view path);
  // None if nothing matches, or the JSON is malformed. It lasts until the next call.
  std::optional<std::string_view> Find(std::string_view json);

 private:
  struct Step {
    enum Kind : std::uint8_t { kMember, kIndex, kEvery } kind;
    std::string name;
    std::int64_t index = 0;
  };
  using Steps = std::span<const Step>;

  // How a match is written: a string without its quotes, as JSON, or an array as its elements.
  enum class Style : std::uint8_t { kBare, kJson, kFlat };
  // The array, or the whole result, that matches go into.
  struct Target {
    Surrogates surrogates;
    char separator = ',';
    bool has_values = false;
  };

  bool ReadStep(std::string_view& rest);
  bool FollowAll(std::string_view json, Target& target);

  // Each begins at a value's first token, ends at its last, and returns whether anything matched.
  bool Follow(Steps steps, Style style, Target& target);
  bool WriteMatch(Style style, Target& target);
  bool FollowMember(Steps steps, Style style, Target& target);
  bool FollowIndex(Steps steps, Style style, Target& target);
  bool FollowEvery(Steps steps, Style style, Target& target);

  void Separate(Target& target);

  std::string path_;
  std::vector<Step> steps_;
  bool can_match_ = false;
  bool has_long_index_ = false;
  JsonReader reader_;
  std::string found_;
};

}  // namespace skep::query
