#include "skep/ingest/feed.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

std::string_view FlagOf(std::string_view key) { return key.substr(0, key.find(' ')); }

// What decides a row's partition. The zone counts only if both feeds have one.
Properties Filing(const TopicFeed& feed, const TopicFeed& other, bool with_zone) {
  Properties filing = feed.flags;
  std::erase_if(filing, [](const auto& each) {
    return FlagOf(each.first) != kDeriveFlag && FlagOf(each.first) != kPartitionFlag;
  });
  if (with_zone && !feed.zone.empty() && !other.zone.empty()) filing["timezone"] = feed.zone;
  return filing;
}

// What names the fields of records.
Properties Naming(const TopicFeed& feed) {
  Properties naming = feed.flags;
  std::erase_if(naming, [](const auto& each) {
    return FlagOf(each.first) != "column" && FlagOf(each.first) != "input-columns";
  });
  return naming;
}

// Such as "--timezone UTC, and this run has --timezone Asia/Shanghai". Empty if they agree.
std::string Contrast(const TopicFeed& logged, const TopicFeed& feed, bool with_zone) {
  const Properties before = Filing(logged, feed, with_zone);
  const Properties now = Filing(feed, logged, with_zone);
  if (before == now) return {};
  const auto spell_own = [](Properties own, const Properties& other) {
    std::erase_if(own, [&](const auto& each) { return std::ranges::contains(other, each); });
    return own.empty() ? "no such flag" : SpellFlags(own);
  };
  return spell_own(before, now) + ", and this run has " + spell_own(now, before);
}

}  // namespace

Result<Properties> RecallFlags(std::span<const TopicPosition> topics, const Properties& given,
                               std::span<const std::string> forgotten) {
  Properties recalled;
  for (const TopicPosition& position : topics) {
    for (const auto& [key, value] : position.feed.flags) {
      if (given.contains(key) || FlagOf(key) == kPartitionFlag || key == kPatternFlag ||
          std::ranges::contains(forgotten, key) || std::ranges::contains(forgotten, FlagOf(key)))
        continue;
      if (key == kCommandFlag) {
        return Fail(ErrorCode::kRefused,
                    fmt::format("topic {} was fed with --on-complete, and this run has none",
                                position.topic),
                    "give the command again, or pass --forget on-complete");
      }
      const auto was_without = [&](const TopicPosition& other) {
        return other.feed.has_rows && !other.feed.flags.contains(key);
      };
      if (const auto other = std::ranges::find_if(topics, was_without); other != topics.end()) {
        return Fail(ErrorCode::kRefused,
                    fmt::format("topic {} was fed with {}, and topic {} without", position.topic,
                                SpellFlags({{key, value}}), other->topic),
                    "read them with a command each, or give that flag, or --forget it");
      }
      if (const auto& known = *recalled.try_emplace(key, value).first; known.second != value) {
        return Fail(ErrorCode::kRefused,
                    fmt::format("topic {} was fed with {}, and another with {}", position.topic,
                                SpellFlags({{key, value}}), SpellFlags({known})),
                    "read them with a command each, or give that flag");
      }
    }
  }
  return recalled;
}

std::vector<std::string_view> ValuesOfFlag(std::string_view stored) {
  return stored.empty() ? std::vector{stored} : Split(stored, '\n');
}

std::string SpellFlags(const Properties& flags) {
  std::vector<std::string> words;
  for (const auto& [key, value] : flags) {
    const std::string_view flag = FlagOf(key);
    const std::string target = key == flag ? "" : key.substr(flag.size() + 1) + "=";
    for (const std::string_view line : flag == kQueryFlag || flag == "input-columns"
                                           ? std::vector<std::string_view>{value}
                                           : ValuesOfFlag(value)) {
      words.push_back(
          fmt::format("--{} {}", flag,
                      ShellWord(target + std::string(flag == kPartitionFlag ? "VALUE" : line))));
    }
  }
  return Join(words, " ");
}

Result<void> PlanFeed(const TopicFeed& feed, FeedChange allowed, TopicPosition& position) {
  const TopicFeed& logged = position.feed;
  const std::string contrast = Contrast(logged, feed, allowed == FeedChange::kNone);
  if (logged.has_rows && allowed != FeedChange::kAny && !contrast.empty()) {
    return Fail(ErrorCode::kRefused,
                fmt::format("topic {} was fed with {}", position.topic, contrast),
                "new rows could go to other partitions than the earlier ones; give the flags as "
                "they were, or pass --accept-change once");
  }
  // A topic from before flags were remembered has only its latest files to show for its rows.
  const bool has_rows = logged.has_rows || !position.latest_files.empty();
  position.feed = {.flags = feed.flags,
                   .zone = feed.zone,
                   .has_rows = has_rows,
                   .has_untried_names = !Naming(feed).empty() && (logged.has_untried_names ||
                                                                  Naming(logged) != Naming(feed)),
                   .source_table = logged.source_table};
  return {};
}

Result<void> CheckFeed(const TopicFeed& feed, const TopicPosition& position) {
  const std::string contrast = Contrast(position.feed, feed, /*with_zone=*/true);
  if (contrast.empty()) return {};
  return Fail(ErrorCode::kRefused,
              fmt::format("another run now feeds topic {} with {}", position.topic, contrast),
              "start this one again with the same flags, or without them");
}

}  // namespace skep
