#include "skep/sql/script/variables.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/base/units.h"

namespace skep {
namespace {

constexpr std::string_view kSettingScope = "hiveconf:";
constexpr std::string_view kVariableScope = "hivevar:";
constexpr std::string_view kEnvironmentScope = "env:";

std::string WithScope(std::string_view key) {
  return fmt::format("{}{}", key.contains(':') ? "" : kSettingScope, key);
}

std::string HowToSet(std::string_view name) {
  const std::string_view bare = name.substr(name.find(':') + 1);
  if (name.starts_with(kEnvironmentScope)) return fmt::format("export {}", bare);
  if (name.starts_with(kSettingScope)) return fmt::format("pass --hiveconf {}=VALUE", bare);
  if (name.starts_with(kVariableScope) || !name.contains(':'))
    return fmt::format("pass --hivevar {}=VALUE", bare);
  return "use a hivevar, hiveconf or env variable, since there is no JVM";
}

}  // namespace

std::size_t ReferenceLength(std::string_view text) {
  constexpr std::size_t kLongest = 1024;
  constexpr int kMostNested = 8;
  if (!text.starts_with("${")) return 0;
  text = text.substr(0, kLongest);
  int depth = 0;
  for (std::size_t i = 0; i < text.size() && depth <= kMostNested; ++i) {
    if (text.substr(i).starts_with("${")) {
      ++depth;
      ++i;
    } else if (text[i] == '}') {
      if (text[i - 1] == '{') return 0;
      if (--depth == 0) return i + 1;
    } else if (std::string_view("$; \t\r\n'\"`").contains(text[i])) {
      return 0;
    }
  }
  return 0;
}

std::string_view FindReference(std::string_view text) {
  for (auto at = text.find("${"); at != std::string_view::npos; at = text.find("${", at + 1)) {
    if (const std::size_t length = ReferenceLength(text.substr(at))) return text.substr(at, length);
  }
  return {};
}

Result<void> Variables::Set(std::string_view key, std::string value) {
  if (key.starts_with(kEnvironmentScope))
    return Fail(ErrorCode::kBadInput, "an env: variable cannot be set", "use hivevar:");
  values_[WithScope(key)] = std::move(value);
  return {};
}

void Variables::Reset(std::string_view key, const Variables& first) {
  const auto is_meant = [&](const auto& entry) {
    return key.empty() ? entry.first.starts_with(kSettingScope) : entry.first == WithScope(key);
  };
  std::erase_if(values_, is_meant);
  for (const auto& entry : first.values_) {
    if (is_meant(entry)) values_.insert(entry);
  }
}

bool Variables::WasRead(std::string_view key) const { return read_.contains(WithScope(key)); }

bool Variables::IsSwitchedOff() const {
  return std::ranges::any_of(
      std::array{"hive.variable.substitute", "spark.sql.variable.substitute"}, [&](auto key) {
        const auto found = values_.find(WithScope(key));
        return found != values_.end() && EqualsIgnoreCase(found->second, "false");
      });
}

Result<std::string> Variables::ValueOf(const std::string& name) {
  if (name.starts_with(kEnvironmentScope)) {
    if (const char* value = std::getenv(name.c_str() + kEnvironmentScope.size())) return value;
  }
  // Without a scope, Hive reads a variable and Spark also a setting.
  for (const std::string& key : {std::string(kVariableScope) + name, WithScope(name)}) {
    if (const auto found = values_.find(key); found != values_.end()) {
      read_.insert(key);
      return found->second;
    }
  }
  return Fail(ErrorCode::kBadInput, fmt::format("the variable {} is not set", Quote(name)),
              HowToSet(name) + R"(; in a string, $\173 stands for a plain ${)");
}

Result<std::string> Variables::Expand(std::string_view text, int depth) {
  constexpr int kDeepest = 40;  // As in Hive.
  constexpr std::size_t kMostBytes = 64 * kMiB;
  if (IsSwitchedOff()) return std::string(text);
  std::string expanded;
  for (auto reference = FindReference(text); !reference.empty(); reference = FindReference(text)) {
    if (depth == kDeepest) {
      return Fail(ErrorCode::kBadInput,
                  fmt::format("variables refer to each other more than {} deep", kDeepest),
                  "look for one whose value names itself");
    }
    SKEP_ASSIGN(const std::string name,
                Expand(reference.substr(2, reference.size() - 3), depth + 1));
    SKEP_ASSIGN(const std::string value, ValueOf(name));
    bytes_given_out_ += value.size();
    if (bytes_given_out_ > kMostBytes) {
      return Fail(ErrorCode::kBadInput,
                  "the variables add more than " + FormatSize(kMostBytes) + " to the script");
    }
    // Only the script's own text is sure to be no secret.
    given_out_.try_emplace(value, depth == 0 ? reference : "${...}");
    SKEP_ASSIGN(const std::string whole, Expand(value, depth + 1));
    expanded.append(text.begin(), reference.begin()).append(whole);
    text = {reference.end(), text.end()};
  }
  return expanded.append(text);
}

}  // namespace skep
