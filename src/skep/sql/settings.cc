#include "skep/sql/settings.h"

#include <functional>
#include <map>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/catalog/fixed_settings.h"
#include "skep/schema/lexer.h"
#include "skep/schema/time.h"

namespace skep {
namespace {

// A failure's message completes "the value of KEY ...".
using Setter = std::function<Result<void>(ScriptSettings&, const std::string&)>;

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
const std::map<std::string, Setter>& Setters() {
  using S = ScriptSettings;
  static const std::map<std::string, Setter> setters = {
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
  return setters;
}

// A value that is one string stands for its text.
std::string WithoutQuotes(const std::string& typed) {
  Lexer lexer(typed, ErrorCode::kBadInput);
  const auto text = lexer.String("a value");
  return text && lexer.AtEnd() ? *text : typed;
}

}  // namespace

std::string SettingName(const std::string& key) {
  constexpr std::string_view kScope = "hiveconf:";
  return ToLower(key.substr(key.starts_with(kScope) ? kScope.size() : 0));
}

bool IsIdleSetting(const std::string& key) {
  const std::string name = SettingName(key);
  return !name.contains(':') && !name.ends_with(".variable.substitute") &&
         !Setters().contains(name) && !FixedValueOf(name);
}

Result<void> ScriptSettings::Set(const std::string& key, const std::string& typed) {
  const std::string name = SettingName(key);
  if (name.contains(':')) return {};
  const std::string value = WithoutQuotes(typed);
  if (const auto found = Setters().find(name); found != Setters().end()) {
    const auto taken = found->second(*this, value);
    if (taken) return {};
    return Fail(ErrorCode::kBadInput, fmt::format("the value of {} {}", key, taken.error().message),
                taken.error().hint);
  }
  // Passing over these would send the script's rows to a table of the same name elsewhere.
  if (name.ends_with("metastore.catalog.default") || name.ends_with("metastore.uris") ||
      name.contains("javax.jdo.option.connection")) {
    return Fail(ErrorCode::kBadInput, "a script cannot choose its metastore with " + key,
                "leave that out, and pass --metastore thrift://HOST:PORT[/CATALOG]");
  }
  if (const auto fixed = FixedValueOf(name); fixed && !EqualsIgnoreCase(*fixed, value)) {
    return Fail(ErrorCode::kBadInput,
                fmt::format("{} changes what statements mean, and skep follows only {}={}", key,
                            key, *fixed),
                "leave it out if the script means the same without it; otherwise run it in Spark");
  }
  return {};
}

std::string ScriptSettings::TextCodec() const {
  if (!compresses) return {};
  return *compresses ? codec : "none";
}

std::string ShownSetting(const std::string& key, const std::string& value) {
  const bool is_plain = Setters().contains(ToLower(key)) || EqualsIgnoreCase(value, "true") ||
                        EqualsIgnoreCase(value, "false");
  return is_plain ? WithoutQuotes(value) : "<hidden>";
}

}  // namespace skep
