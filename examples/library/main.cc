// Loads files of events into shop.events, one commit each, and merges what they leave.
//
//   load_events WAREHOUSE FILE...

#include <cstdio>
#include <print>
#include <string>
#include <string_view>
#include <vector>

#include <skep/ops/append.h>
#include <skep/ops/compact.h>
#include <skep/sql/run.h>

namespace {

constexpr std::string_view kCreateTable = R"(
  CREATE DATABASE IF NOT EXISTS shop;
  CREATE TABLE IF NOT EXISTS shop.events (event_id BIGINT, ts TIMESTAMP, url STRING)
  PARTITIONED BY (dt DATE) STORED AS PARQUET)";

skep::Result<void> Load(const std::string& warehouse, const std::vector<std::string>& files) {
  skep::Context context;
  context.warehouse = warehouse;
  context.notify = [](std::string_view line) { std::println(stderr, "{}", line); };
  SKEP_TRY(skep::RunSql(context, kCreateTable, [](const skep::StatementResult&) {}));

  skep::AppendOptions append;
  append.write.table = "shop.events";
  append.write.derive = {"dt={ts:yyyy-MM-dd}"};
  append.write.timezone = "UTC";
  for (const std::string& file : files) {
    append.inputs = {file};
    SKEP_ASSIGN(const skep::WriteSummary appended, skep::Append(context, append));
    std::println("appended {} rows", appended.rows);
  }

  skep::CompactOptions compact;
  compact.table = "shop.events";
  SKEP_ASSIGN(const skep::CompactSummary merged, skep::Compact(context, compact));
  std::println("merged {} files into {}", merged.write.files_removed, merged.write.files_added);
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::println(stderr, "usage: load_events WAREHOUSE FILE...");
    return 2;
  }
  if (const auto outcome = Load(argv[1], {argv + 2, argv + argc}); !outcome) {
    std::println(stderr, "{}", outcome.error().ToString());
    return 1;
  }
}
