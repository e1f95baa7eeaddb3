#include "skep/sql/settings.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/schema/time.h"

namespace skep {
namespace {

using Setter = std::function<Result<void>(ScriptSettings&, const std::string&)>;

constexpr auto kEnginePrefixes =
    std::to_array<std::string_view>({"dfs.", "fs.", "hive.", "io.", "mapred.", "mapreduce.", "orc.",
                                     "parquet.", "spark.", "tez.", "yarn."});

template <typename Member>
Setter Choice(Member member, std::string_view on = "true", std::string_view off = "false") {
  return [=](ScriptSettings& settings, const std::string& value) -> Result<void> {
    if (!EqualsIgnoreCase(value, on) && !EqualsIgnoreCase(value, off))
      return Fail(ErrorCode::kBadInput,
                  fmt::format("{} is neither {} nor {}", Quote(value), on, off));
    settings.*member = EqualsIgnoreCase(value, on);
    return {};
  };
}

Setter Bytes(std::int64_t ScriptSettings::* member) {
  return [=](ScriptSettings& settings, const std::string& value) -> Result<void> {
    SKEP_ASSIGN(settings.*member, ParseSize(value));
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
    return Fail(ErrorCode::kBadInput, "skep lacks the codec " + Quote(value),
                "use GzipCodec, DefaultCodec, BZip2Codec, SnappyCodec, Lz4Codec or ZStandardCodec");
  }
  settings.codec = found->second;
  return {};
}

Result<void> SetZone(ScriptSettings& settings, const std::string& value) {
  SKEP_TRY(TimeZone::Find(value));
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
      {"spark.sql.session.timezone", SetZone},
      {"spark.sql.sources.partitionoverwritemode", Choice(&S::drops_missing, "static", "dynamic")},
  };
}

// Hive takes the rest of the statement as it is. A value that runs into the next line has lost its
// semicolon, and would swallow a statement.
Result<std::string> ParseSettingValue(Lexer& lexer) {
  if (lexer.AtString()) return ReadValueString(lexer, "a value");
  std::string_view value = lexer.rest().substr(0, lexer.rest().find_first_of(";\r\n"));
  value = value.substr(0, value.find(" --"));
  lexer.Advance(value.size());
  return std::string(Trim(value));
}

}  // namespace

Result<bool> ScriptSettings::Set(const std::string& key, const std::string& value) {
  const std::string name = ToLower(key);
  const auto setters = Setters();
  const auto found = setters.find(name);
  if (found != setters.end()) {
    if (value.contains("${")) return Fail(ErrorCode::kBadInput, "variables are not supported");
    SKEP_TRY(found->second(*this, value));
    return true;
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
  const Lexer start = lexer;
  SetStatement statement;
  if (lexer.Accept("TIME ZONE")) {
    statement.key = "spark.sql.session.timeZone";
  } else {
    statement.key = lexer.Bare("=;");
    if (statement.key.empty()) return start.Expected("a setting");
    if (!lexer.Accept("=")) return statement;
  }
  SKEP_ASSIGN(statement.value, ParseSettingValue(lexer));
  const auto checked = ScriptSettings().Set(statement.key, *statement.value);
  if (!checked) return start.Reject(checked.error().message, checked.error().hint);
  return statement;
}

}  // namespace skep
