#include "skep/query/functions/json/json_members.h"

#include <cstdint>
#include <string>
#include <vector>

#include <xxhash.h>

#include "skep/query/functions/json/json_reader.h"

namespace skep::query {
namespace {

class RecentObjects {
 public:
  RecentObjects() : latest_(kPlaces) { texts_.reserve(kMostBytes); }

  std::optional<std::span<const JsonMember>> Find(std::string_view json) {
    if (json.size() > kLongest) return std::nullopt;
    std::uint32_t& index = latest_[XXH3_64bits(json.data(), json.size()) % kPlaces];
    if (index >= objects_.size() || objects_[index].text != json) index = Add(json);
    const Object& object = objects_[index];
    if (!object.is_plain) return std::nullopt;
    return std::span(members_).subspan(object.first, object.count);
  }

 private:
  // A chunk of 2,048 of the longest texts fits.
  static constexpr std::size_t kLongest = 4096;
  static constexpr std::size_t kMostBytes = 2048 * kLongest;
  static constexpr std::size_t kMostEntries = 1 << 17;
  static constexpr std::size_t kPlaces = 1 << 16;

  struct Object {
    std::string_view text;
    std::size_t first = 0;
    std::size_t count = 0;
    bool is_plain = false;
  };

  std::uint32_t Add(std::string_view json) {
    // `texts_` must not grow, since the rest points into it.
    if (texts_.size() + json.size() > kMostBytes ||
        members_.size() + objects_.size() > kMostEntries) {
      texts_.clear();
      members_.clear();
      objects_.clear();
    }
    texts_ += json;
    Object object{.text = std::string_view(texts_).substr(texts_.size() - json.size()),
                  .first = members_.size()};
    object.is_plain = ReadMembers(object.text);
    object.count = members_.size() - object.first;
    objects_.push_back(object);
    return objects_.size() - 1;
  }

  bool ReadMembers(std::string_view text) {
    using enum JsonReader::Token;
    if (!reader_.Open(text) || reader_.token() != kBeginObject) return false;
    while (reader_.NextBefore(kEndObject)) {
      const auto name = reader_.PlainName();
      if (!name) return false;
      members_.push_back({*name, reader_.SkipValue()});
    }
    return !reader_.failed();
  }

  std::vector<std::uint32_t> latest_;  // By hash. Indexes of `objects_`, which may be stale.
  std::vector<Object> objects_;
  std::vector<JsonMember> members_;
  std::string texts_;
  JsonReader reader_;
};

}  // namespace

std::optional<std::span<const JsonMember>> MembersOf(std::string_view json) {
  thread_local RecentObjects recent;
  return recent.Find(json);
}

}  // namespace skep::query
