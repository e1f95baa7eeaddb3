#include "skep/catalog/fixed_settings.h"

#include <algorithm>
#include <array>
#include <span>

#include "skep/base/text.h"

namespace skep {
namespace {

struct FixedSetting {
  std::string_view key;  // With a final dot, it stands for all that start so.
  std::string_view value;
};

// After "spark.sql.". The first that fits counts; an empty value means that any will do.
constexpr auto kFixedInSpark = std::to_array<FixedSetting>({
    {"legacy.createHiveTableByDefault", ""},
    {"legacy.allowCreatingManagedTableUsingNonemptyLocation", ""},
    {"legacy.allowNonEmptyLocationInCTAS", ""},
    {"legacy.setCommandRejectsSparkCoreConfs", ""},
    {"legacy.parquet.datetimeRebaseModeInRead", "CORRECTED"},
    {"legacy.parquet.datetimeRebaseModeInWrite", "CORRECTED"},
    {"legacy.parquet.int96RebaseModeInRead", "CORRECTED"},
    {"legacy.parquet.int96RebaseModeInWrite", "CORRECTED"},
    {"legacy.ctePrecedencePolicy", "CORRECTED"},
    {"legacy.timeParserPolicy", "CORRECTED"},
    {"legacy.followThreeValuedLogicInArrayExists", "true"},
    {"legacy.histogramNumericPropagateInputType", "true"},
    {"legacy.literal.pickMinimumPrecision", "true"},
    {"legacy.sizeOfNull", "true"},
    {"legacy.viewSchemaBindingMode", "true"},
    {"legacy.viewSchemaCompensation", "true"},
    {"legacy.", "false"},
    {"ansi.", "false"},
    {"assumeAnsiFalseIfNotPersisted.enabled", "true"},
    {"caseSensitive", "false"},
    {"charAsVarchar", "false"},
    {"chunkBase64String.enabled", "true"},
    {"columnNameOfCorruptRecord", "_corrupt_record"},
    {"decimalOperations.", "true"},
    {"defaultCatalog", "spark_catalog"},
    {"function.", "false"},
    {"groupByAliases", "true"},
    {"groupByOrdinal", "true"},
    {"icu.caseMappings.enabled", "true"},
    {"json.enableExactStringParsing", "true"},
    {"json.enablePartialResults", "true"},
    {"jsonGenerator.ignoreNullFields", "true"},
    {"lateralColumnAlias.enableImplicitResolution", "true"},
    {"mapKeyDedupPolicy", "EXCEPTION"},
    {"orderByOrdinal", "true"},
    {"parquet.datetimeRebaseModeInRead", "CORRECTED"},
    {"parquet.datetimeRebaseModeInWrite", "CORRECTED"},
    {"parquet.fieldId.read.enabled", "false"},
    {"parquet.int96RebaseModeInRead", "CORRECTED"},
    {"parquet.int96RebaseModeInWrite", "CORRECTED"},
    {"parquet.int96TimestampConversion", "false"},
    {"parser.eagerEvalOfUnresolvedInlineTable", ""},
    {"parser.", "false"},
    {"preserveCharVarcharTypeInfo", "false"},
    {"readSideCharPadding", "true"},
    {"storeAssignmentPolicy", "ANSI"},
    {"timestampType", "TIMESTAMP_LTZ"},
});

constexpr auto kFixedInHive = std::to_array<FixedSetting>({
    {"hive.default.nulls.last", "false"},
    {"hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"},
    {"hive.groupby.position.alias", "true"},
    {"hive.local.time.zone", "LOCAL"},
    {"hive.orderby.position.alias", "true"},
    {"hive.support.quoted.identifiers", "column"},
});

std::optional<std::string_view> LookUpFixed(std::span<const FixedSetting> known,
                                            std::string_view key) {
  const auto found = std::ranges::find_if(known, [&](const FixedSetting& setting) {
    return EqualsIgnoreCase(setting.key,
                            setting.key.ends_with('.') ? key.substr(0, setting.key.size()) : key);
  });
  if (found == known.end() || found->value.empty()) return std::nullopt;
  return found->value;
}

}  // namespace

std::optional<std::string_view> FixedValueOf(std::string_view key) {
  constexpr std::string_view kSpark = "spark.sql.";
  if (key.starts_with(kSpark)) return LookUpFixed(kFixedInSpark, key.substr(kSpark.size()));
  return LookUpFixed(kFixedInHive, key);
}

}  // namespace skep
