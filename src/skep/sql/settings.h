#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"

namespace skep {

// What a script's SET statements have chosen. docs/sql.md gives the keys.
struct ScriptSettings {
  // Passes over a key that means nothing here. Fails with kBadInput for a value that the key cannot
  // have, or that skep would not follow. No failure shows the value.
  Result<void> Set(const std::string& key, const std::string& typed);

  bool merges() const { return merges_map_files || merges_mapred_files; }
  // For text; empty to leave it to the table.
  std::string TextCodec() const;

  bool merges_map_files = false;
  bool merges_mapred_files = false;
  std::int64_t target_bytes = 0;
  std::int64_t small_average_bytes = 16'000'000;
  std::optional<bool> compresses;
  std::string codec = "deflate";
  bool allows_dynamic = true;
  bool needs_fixed_key = false;
  bool drops_missing = false;
  std::string staging_directory;
  bool makes_parents = true;
  std::string timezone;
  bool ansi = true;
  bool prints_header = false;
};

// The key in lower case, and without "hiveconf:".
std::string SettingName(const std::string& key);
// Whether it is a setting's key that skep has no use for.
bool IsIdleSetting(const std::string& key);

// What `SET key` prints for a value: the value itself only if it can be no secret.
std::string ShownSetting(const std::string& key, const std::string& value);

}  // namespace skep
