#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// What a script's SET statements have chosen. docs/sql.md gives the keys.
struct ScriptSettings {
  // Returns whether the key means anything here. Fails with kBadInput for a value that it cannot
  // have, and for a key that is none of Hive's, Hadoop's or Spark's. No failure shows the value.
  Result<bool> Set(const std::string& key, const std::string& value);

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

// Parses what follows SET, and checks the value. That may be a secret, so no
// failure shows it, and no later one of `lexer`.
Result<SetStatement> ParseSet(Lexer& lexer);

// What `SET key` prints for a value: the value itself only if it can be no secret.
std::string ShownSetting(const std::string& key, const std::string& value);

}  // namespace skep
