#include "skep/ingest/setup.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/envelope/kafka_columns.h"
#include "skep/ingest/flags.h"
#include "skep/schema/time.h"
#include "skep/table/zone.h"
#include "skep/write/setup.h"

namespace skep {
namespace {

// Nobody asked for these merges, so they keep well clear of a writer that is not done.
constexpr Duration kOthersMinAge = std::chrono::hours(1);

Result<StartPoint> ParseStart(const std::string& text, const ZoneChoice& timezone) {
  if (text == "earliest") return StartPoint{.kind = StartPoint::Kind::kEarliest};
  if (text == "latest") return StartPoint{.kind = StartPoint::Kind::kLatest};
  SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(timezone));
  const auto micros = ParseTimeMicros(text, zone);
  if (!micros) {
    return Fail(
        ErrorCode::kUsage,
        fmt::format("--start: {} is not earliest, latest or a time such as 2026-01-05T10:00",
                    Quote(text)));
  }
  SKEP_TRY(timezone.CheckUses());
  return StartPoint{.kind = StartPoint::Kind::kTime,
                    .time = Time(std::chrono::ceil<Duration>(std::chrono::microseconds(*micros)))};
}

Result<TopicFeed> ChooseFeed(const IngestOptions& options, const TableDefinition& table,
                             const ZoneChoice& choice) {
  TopicFeed feed{.flags = FlagsOf(options)};
  SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(choice));
  const bool may_matter = !options.write.timezone.empty() || !options.write.derive.empty() ||
                          !options.write.query.empty() || HasTimestamp(table.columns) ||
                          HasTimestamp(table.partition_keys);
  if (may_matter && !choice.is_missing()) feed.zone = zone.name();
  return feed;
}

bool HasRule(const std::vector<std::string>& rules, const Field& key) {
  return std::ranges::any_of(rules, [&](const std::string& rule) {
    return rule.contains('=') && EqualsIgnoreCase(Trim(Split(rule, '=').front()), key.name);
  });
}

// What a query's input has besides the records' own columns, for a query or a table that names it.
constexpr auto kKafkaColumns = std::to_array<std::string_view>(
    {"key", "value", "timestamp", "headers", "topic", "partition", "offset"});

Result<RecordFormat> ChooseQuerysFormat(const Context& context, const IngestOptions& options,
                                        const TableDefinition& table) {
  RecordOptions records = options.records;
  SKEP_ASSIGN(const auto declared, ParseInputColumns(options.write));
  const std::string text = ToLower(options.write.query);
  for (const std::string_view source : kKafkaColumns) {
    const Field column{.name = fmt::format("kafka_{}", source)};
    const bool is_named = text.contains(column.name) ||
                          std::ranges::contains(table.columns, column.name, &Field::name) ||
                          std::ranges::contains(table.partition_keys, column.name, &Field::name);
    const auto is_own = [&](const Field& field) {
      return EqualsIgnoreCase(field.name, column.name);
    };
    if (is_named && !HasRule(records.column, column) && std::ranges::none_of(declared, is_own))
      records.column.push_back(fmt::format("{}=@{}", column.name, source));
  }
  const bool is_typed =
      !(records.schema_registry + records.avro_schema + records.protobuf_descriptor).empty();
  if (declared.empty() && records.fields.empty() && !is_typed)
    records.column.push_back(fmt::format("{}=@value", kRawColumn));
  std::vector<std::string> positions;
  positions.reserve(declared.size());
  for (const Field& column : declared) positions.push_back(column.name);
  return RecordFormat::Make(context, options.write, std::move(records), positions);
}

}  // namespace

IngestMemory DivideMemory(const Context& context, const IngestOptions& options) {
  const std::int64_t all = context.memory_bytes;
  const std::int64_t queue = std::min(64 * kMiB, all / 8);
  const std::int64_t merge = options.compact ? all / 4 : 0;
  return {.queue_bytes = queue,
          .merge_bytes = std::max(merge, kLeastMemoryBytes),
          .batch_bytes = (all - (2 * queue) - merge - QueryMemory(context, options.write)) / 2};
}

Result<StreamOptions> ChooseStream(const IngestOptions& options, const Table& table,
                                   const TableSettings& settings) {
  const std::set<std::string> topics(options.kafka.topics.begin(), options.kafka.topics.end());
  if (topics.empty() || topics.contains("")) return Fail(ErrorCode::kUsage, "--topic needs a name");
  if (options.commit_bytes < 1) return Fail(ErrorCode::kUsage, "--commit-size must be above 0");
  StreamOptions stream{.topics = {topics.begin(), topics.end()},
                       .offsets = options.offsets,
                       .accept_loss = options.accept_loss,
                       .until_end = options.until_end,
                       .commit_interval = options.commit_interval,
                       .commit_bytes = options.commit_bytes};
  const ZoneChoice zone = ChooseZone(table, options.write, settings);
  // Better now than at the first record, which may be hours away.
  if (!options.write.derive.empty()) SKEP_TRY(zone.Require());
  SKEP_ASSIGN(stream.feed, ChooseFeed(options, table.definition, zone));
  if (options.accept_change) {
    stream.feed_change = FeedChange::kAny;
  } else if (options.write.timezone.empty() && !settings.timezone.empty()) {
    stream.feed_change = FeedChange::kZone;  // Whoever changed the setting meant it.
  }
  stream.awaits_other_topics = options.complete_after.has_value();
  stream.ignored_topics = options.ignore_topic;
  SKEP_ASSIGN(stream.start, ParseStart(options.start, zone));
  if (options.start_from_group.empty()) return stream;
  if (stream.start.kind != StartPoint::Kind::kEarliest)
    return Fail(ErrorCode::kUsage, "--start and --start-from-group exclude each other");
  stream.start = {.kind = StartPoint::Kind::kGroup, .group = options.start_from_group};
  return stream;
}

Result<RecordFormat> ChooseFormat(const Context& context, const IngestOptions& options,
                                  const Table& table) {
  if (!options.write.query.empty() || !options.write.input_columns.empty())
    return ChooseQuerysFormat(context, options, table.definition);
  std::vector<std::string> positions;
  positions.reserve(table.definition.columns.size());
  for (const Field& column : table.definition.columns) positions.push_back(column.name);
  for (const Field& key : table.definition.partition_keys) {
    if (!HasRule(options.write.partition, key) && !HasRule(options.write.derive, key))
      positions.push_back(key.name);
  }
  return RecordFormat::Make(context, options.write, options.records, positions);
}

Result<std::shared_ptr<RecordQuery>> ChooseQuery(const Context& context,
                                                 const IngestOptions& options,
                                                 const std::string& table,
                                                 const RecordFormat& format,
                                                 const std::vector<Field>& seen) {
  if (options.write.query.empty()) return nullptr;
  SKEP_ASSIGN(std::vector<Field> input, ParseInputColumns(options.write));
  if (input.empty()) {
    SKEP_ASSIGN(input, format.DeclaredFields(options.kafka.topics));
    AddGrowth(seen, input);
    for (const Field& field : input) {
      const ColumnRule* const rule = format.shape().RuleOf(field.name);
      if (rule == nullptr || HasRule(options.records.column, field)) continue;
      return Fail(ErrorCode::kUsage, "both the records and Kafka have a value for " + field.name,
                  fmt::format("choose with --column {0}={0} or --column {0}={1}", field.name,
                              NameOf(rule->source)));
    }
  }
  if (input.empty()) input.push_back({.name = std::string(kRawColumn)});
  const std::size_t own = input.size();
  for (const ColumnRule& rule : format.shape().rules) {
    const auto is_it = [&](const Field& field) { return EqualsIgnoreCase(field.name, rule.name); };
    if (std::ranges::none_of(input, is_it))
      input.push_back({.name = rule.name, .type = NaturalType(rule.source)});
  }
  return RecordQuery::Parse(context, options.write, table, std::move(input), own);
}

Result<RecordRoute> ChooseRoute(const Context& context, const IngestOptions& options,
                                const Table& table, const TableSettings& settings,
                                const RecordFormat& format,
                                const std::shared_ptr<RecordQuery>& query, NewFields& new_fields) {
  if (options.add_new_fields && (query || table.name.empty() || !format.has_schemas())) {
    return Fail(ErrorCode::kUsage,
                query ? "--new-fields add cannot change the columns that --query gives"
                : table.name.empty() ? "--new-fields add needs a table that a catalog names"
                                     : "--new-fields add needs records with a schema: Avro, "
                                       "Protobuf, or Kafka Connect's JSON",
                "leave it out; a warning then gives the ALTER TABLE for each new field");
  }
  SKEP_ASSIGN(const WriteSetup setup,
              SetUpWrite(context, table, query ? query->OptionsForTable() : options.write, settings,
                         /*has_record_times=*/true));
  SKEP_TRY(CheckNoneStays(table, setup.conventions, {}));
  RecordRoute route{.writer = setup.writer, .allow_missing_columns = options.allow_missing_columns};
  route.writer.memory_bytes = DivideMemory(context, options).batch_bytes;
  route.writer.reads_event_times = options.complete_after.has_value();
  const Partitioner& partitioner = *setup.writer.partitioner;
  if (options.complete_after && partitioner.clock() == nullptr) {
    return Fail(ErrorCode::kUsage, "--complete-after needs partitions that are periods of one time",
                "derive the keys from one field, from the year down, as in --derive "
                "'dt={ts:yyyy-MM-dd}' --derive 'hour={ts:HH}'");
  }
  if (!options.on_complete.empty() && !options.complete_after)
    return Fail(ErrorCode::kUsage, "--on-complete needs --complete-after");
  if (query) route.writer.watched_columns = query->DeclaredNames();
  for (const auto& column : format.shape().paths.columns) route.writer.Watch(column.name);
  if (query) {
    route.fields = query->input();
    route.start_shaping = [query, setup] { return query->Start(setup, /*needs_all=*/false); };
    SKEP_ASSIGN(route.decode,
                format.MakeDecoder(route.fields, {.columns = route.fields}, route.fields.size(),
                                   query->ValuesForInput(setup.values)));
    // Better now than at the first record.
    SKEP_TRY(route.start_shaping());
    if (query->Reads(table.location)) {
      return Fail(ErrorCode::kRefused,
                  "--query reads " + table.label() +
                      " itself, so its result would depend on where the commits fall",
                  "ingest into another table, and fill this one from that with `skep sql`");
    }
    if (options.write.input_columns.empty() && format.has_schemas())
      route.decode = new_fields.Watch(std::move(route.decode), route.fields, query->extras(),
                                      [](const MessageBlock&) { return std::vector<Field>(); });
    return route;
  }
  route.fields = partitioner.input_fields();
  const TableDefinition& definition = table.definition;
  const std::size_t stored =
      definition.columns.size() + definition.partition_keys.size() - options.write.derive.size();
  SKEP_ASSIGN(route.decode, format.MakeDecoder(route.fields, definition, stored, setup.values));
  if (!format.has_names()) return route;
  // A guess at a field that is left out must not count as a use of the time zone.
  ValueOptions guessing = setup.values;
  guessing.timezone = guessing.timezone.name();
  // A field that is named like a derived key can have no column.
  std::vector<Field> known = route.fields;
  for (const Field& key : definition.partition_keys) {
    if (!std::ranges::contains(known, key.name, &Field::name)) known.push_back(key);
  }
  route.decode = new_fields.Watch(
      std::move(route.decode), std::move(known), definition.columns.size(),
      [format, values = std::move(guessing)](const MessageBlock& block) {
        return format.FieldsOf(std::span(&block, 1), values).value_or(std::vector<Field>());
      });
  return route;
}

UpkeepOptions ChooseUpkeep(const Context& context, const IngestOptions& options,
                           const RecordRoute& route) {
  UpkeepOptions upkeep{.complete_after = options.complete_after,
                       .on_complete = options.on_complete,
                       .memory_bytes = DivideMemory(context, options).merge_bytes};
  if (options.compact) {
    upkeep.compact = {.table = options.write.table,
                      .target_bytes = route.writer.target_bytes,
                      .not_bucketed = options.write.not_bucketed,
                      .retain = options.retain,
                      .others_min_age = kOthersMinAge};
  }
  return upkeep;
}

}  // namespace skep
