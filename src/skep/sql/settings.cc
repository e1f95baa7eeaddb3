#include "skep/sql/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <map>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/schema/time.h"

namespace skep {
namespace {

// A failure's message completes "the value of KEY ...".
using Setter = std::function<Result<void>(ScriptSettings&, const std::string&)>;

constexpr auto kEnginePrefixes =
    std::to_array<std::string_view>({"dfs.", "fs.", "hive.", "io.", "mapred.", "mapreduce.", "orc.",
                                     "parquet.", "spark.", "tez.", "yarn."});

template <typename Member>
Setter Choice(Member member, std::string_view on = "true", std::string_view off = "false") {
  return [=](ScriptSettings& settings, const std::string& value) -> Result<void> {
    if (!EqualsIgnoreCase(value, on) && !EqualsIgnoreCase(value, off))
      return Fail(ErrorCode::kBadInput, fmt::format("is neither {} nor {}", on, off));
    settings.*member = EqualsIgnoreCase(value, on);
    return {};
  };
}

Setter Bytes(std::int64_t ScriptSettings::* member) {
  return [=](ScriptSettings& settings, const std::string& value) -> Result<void> {
    const auto bytes = ParseSize(value);
    if (!bytes) return Fail(ErrorCode::kBadInput, "is not a size", "write it like 256000000");
    settings.*member = *bytes;
    return {};
  };
}

Result<void> SetCodec(ScriptSettings& settings, const std::string& value) {
  const std::map<std::string, std::string> codecs = {
      {"gzipcodec", "gzip"},     {"defaultcodec", "deflate"}, {"deflatecodec", "deflate"},
      {"bzip2codec", "bzip2"},   {"snappycodec", "snappy"},   {"lz4codec", "lz4"},
      {"zstandardcodec", "zstd"}};
  const auto found = codecs.find(ToLower(Split(value, '.').back()));
  if (found == codecs.end()) {
    return Fail(ErrorCode::kBadInput, "is a codec that skep lacks",
                "use GzipCodec, DefaultCodec, BZip2Codec, SnappyCodec, Lz4Codec or ZStandardCodec");
  }
  settings.codec = found->second;
  return {};
}

Result<void> SetZone(ScriptSettings& settings, const std::string& value) {
  if (const auto zone = TimeZone::Find(value); !zone)
    return Fail(ErrorCode::kBadInput, "is not a time zone", zone.error().hint);
  settings.timezone = value;
  return {};
}

Result<void> SetStagingDirectory(ScriptSettings& settings, const std::string& value) {
  settings.staging_directory = value;
  return {};
}

// By the key in lower case.
std::map<std::string, Setter> Setters() {
  using S = ScriptSettings;
  return {
      {"hive.cli.print.header", Choice(&S::prints_header)},
      {"hive.exec.compress.output", Choice(&S::compresses)},
      {"hive.exec.dynamic.partition", Choice(&S::allows_dynamic)},
      {"hive.exec.dynamic.partition.mode", Choice(&S::needs_fixed_key, "strict", "nonstrict")},
      {"hive.exec.stagingdir", SetStagingDirectory},
      {"hive.insert.into.multilevel.dirs", Choice(&S::makes_parents)},
      {"hive.merge.mapfiles", Choice(&S::merges_map_files)},
      {"hive.merge.mapredfiles", Choice(&S::merges_mapred_files)},
      {"hive.merge.size.per.task", Bytes(&S::target_bytes)},
      {"hive.merge.smallfiles.avgsize", Bytes(&S::small_average_bytes)},
      {"mapred.output.compression.codec", SetCodec},
      {"mapreduce.output.fileoutputformat.compress.codec", SetCodec},
      {"spark.sql.ansi.enabled", Choice(&S::ansi)},
      {"spark.sql.session.timezone", SetZone},
      {"spark.sql.sources.partitionoverwritemode", Choice(&S::drops_missing, "static", "dynamic")},
  };
}

// Hive takes the rest of the statement as it is. A value that runs into the next line has lost its
// semicolon, and would swallow a statement.
Result<std::string> ParseSettingValue(Lexer& lexer) {
  if (lexer.AtString()) return lexer.String("a value");
  std::string_view value = lexer.rest().substr(0, lexer.rest().find_first_of(";\r\n"));
  value = value.substr(0, value.find(" --"));
  lexer.Advance(value.size());
  return std::string(Trim(value));
}

// Anything else may be a key and its value with the wrong sign between them.
bool IsSettingKey(std::string_view key) {
  for (const std::string_view scope : {"hiveconf:", "hivevar:", "env:", "system:"}) {
    if (key.starts_with(scope)) key.remove_prefix(scope.size());
  }
  return !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  });
}

Result<SetStatement> ReadSetting(Lexer& lexer) {
  SetStatement statement;
  const bool is_zone = lexer.Accept("TIME ZONE");
  statement.key = is_zone ? "spark.sql.session.timeZone" : lexer.Bare("=;");
  if (!IsSettingKey(statement.key))
    return Fail(ErrorCode::kBadInput, "SET needs the name of a setting", "write SET key=value;");
  if (is_zone || lexer.Accept("=")) {
    lexer.ConcealSoFar();  // Or the lexer would take this SET for one that is out of place.
    auto value = ParseSettingValue(lexer);
    if (!value) {
      return Fail(
          ErrorCode::kBadInput,
          fmt::format("cannot read the value of {}: {}", statement.key, value.error().message),
          value.error().hint);
    }
    SKEP_TRY(ScriptSettings().Set(statement.key, *value));
    statement.value = *std::move(value);
  }
  if (lexer.AtEnd() || lexer.At(";")) return statement;
  return Fail(ErrorCode::kBadInput,
              statement.value ? fmt::format(R"(expected ";" after the value of {})", statement.key)
                              : fmt::format(R"(expected "=" or ";" after SET {})", statement.key));
}

}  // namespace

Result<bool> ScriptSettings::Set(const std::string& key, const std::string& value) {
  const std::string name = ToLower(key);
  const auto setters = Setters();
  const auto found = setters.find(name);
  if (found != setters.end()) {
    if (value.contains("${")) return Fail(ErrorCode::kBadInput, "variables are not supported");
    const auto taken = found->second(*this, value);
    if (taken) return true;
    return Fail(ErrorCode::kBadInput, fmt::format("the value of {} {}", key, taken.error().message),
                taken.error().hint);
  }
  // Passing over these would send the script's rows to a table of the same name elsewhere.
  if (name.ends_with("metastore.catalog.default") || name.ends_with("metastore.uris")) {
    return Fail(ErrorCode::kBadInput, "a script cannot choose its metastore with " + key,
                "leave that out, and pass --metastore thrift://HOST:PORT[/CATALOG]");
  }
  if (std::ranges::any_of(kEnginePrefixes, [&](auto prefix) { return name.starts_with(prefix); }))
    return false;
  return Fail(ErrorCode::kBadInput, Quote(key) + " is not a setting of Hive, Hadoop or Spark",
              "variables are not supported; let the shell put the value in");
}

std::string ScriptSettings::TextCodec() const {
  if (!compresses) return {};
  return *compresses ? codec : "none";
}

Result<SetStatement> ParseSet(Lexer& lexer) {
  const std::string at = fmt::format("line {}", lexer.line());
  auto statement = ReadSetting(lexer);
  lexer.ConcealSoFar();
  if (!statement) statement.error().at = at;
  return statement;
}

std::string ShownSetting(const std::string& key, const std::string& value) {
  const bool is_plain = Setters().contains(ToLower(key)) || EqualsIgnoreCase(value, "true") ||
                        EqualsIgnoreCase(value, "false");
  return is_plain ? value : "<hidden>";
}

}  // namespace skep
