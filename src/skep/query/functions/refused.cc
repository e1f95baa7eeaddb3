#include <algorithm>
#include <array>

#include "skep/base/text.h"
#include "skep/query/functions/table.h"

namespace skep::query {
namespace {

struct RefusedFunctions {
  std::string_view names;  // With spaces between them.
  std::string_view hint;
};

constexpr auto kRefusedFunctions = std::to_array<RefusedFunctions>({
    {"to_number try_to_number", "use CAST"},
    {"to_timestamp_ltz make_timestamp_ltz", "leave out the _ltz"},
    {"current_user session_user user logged_in_user",
     "pass the name in a variable: --hivevar user=NAME"},
    {"approx_count_distinct approx_distinct", "count(DISTINCT x) is exact"},
    {"monotonically_increasing_id surrogate_key", "row_number() OVER (ORDER BY ...) numbers rows"},
    {"convert_timezone localtimestamp make_timestamp_ntz to_timestamp_ntz "
     "try_make_timestamp_ntz",
     "use CAST(... AS TIMESTAMP_NTZ); from_utc_timestamp and to_utc_timestamp move a TIMESTAMP"},
    {"current_time make_time time time_diff time_trunc to_time try_to_time",
     "skep has no TIME; date_format(t, 'HH:mm:ss') gives the time of day"},
    {"make_interval try_make_interval", "use make_dt_interval or make_ym_interval"},
    {"is_variant_null parse_json try_parse_json try_variant_get variant_explode "
     "variant_explode_outer variant_get to_variant_object",
     "skep has no VARIANT; use get_json_object or from_json"},
    {"collate collation collations", "skep has no collations; compare lower(x) to ignore case"},
    {"parse_url_tuple", "call parse_url for each part"},
    {"floor_year floor_quarter floor_month floor_day floor_week floor_hour floor_minute "
     "floor_second session_window window window_time",
     "date_trunc rounds a time down"},
    {"mid", "use substr"},
    {"array_slice", "use slice, which counts from 1"},
    {"field", "use array_position"},
    {"sort_array_by", "use sort_array on structs whose first field is the key"},
    // The rest of Spark's.
    {"aes_decrypt aes_encrypt approx_top_k approx_top_k_accumulate approx_top_k_combine "
     "approx_top_k_estimate bitmap_and_agg bitmap_bit_position bitmap_bucket_number "
     "bitmap_construct_agg bitmap_count bitmap_or_agg case cast count_min_sketch "
     "current_catalog from_avro from_csv from_protobuf from_xml histogram_numeric "
     "hll_sketch_agg hll_sketch_estimate hll_union hll_union_agg identifier "
     "input_file_block_length input_file_block_start input_file_name is_valid_utf8 "
     "java_method kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float "
     "kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float "
     "kll_sketch_get_n_bigint kll_sketch_get_n_double kll_sketch_get_n_float "
     "kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double "
     "kll_sketch_get_quantile_float kll_sketch_get_rank_bigint kll_sketch_get_rank_double "
     "kll_sketch_get_rank_float kll_sketch_merge_bigint kll_sketch_merge_double "
     "kll_sketch_merge_float kll_sketch_to_string_bigint kll_sketch_to_string_double "
     "kll_sketch_to_string_float make_valid_utf8 map_zip_with python_worker_logs randstr "
     "range reflect schema_of_avro schema_of_csv schema_of_json schema_of_variant "
     "schema_of_variant_agg schema_of_xml sentences shuffle spark_partition_id sql_keywords "
     "st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid theta_difference "
     "theta_intersection theta_intersection_agg theta_sketch_agg theta_sketch_estimate "
     "theta_union theta_union_agg timediff to_avro to_csv to_protobuf to_xml try_aes_decrypt "
     "try_make_timestamp try_make_timestamp_ltz try_reflect try_validate_utf8 uniform "
     "validate_utf8 version xpath xpath_boolean xpath_double xpath_float xpath_int xpath_long "
     "xpath_number xpath_short xpath_string",
     {}},
    // The rest of Hive's.
    {"assert_true_oom bloom_filter cardinality_violation compute_stats context_ngrams "
     "create_union current_authorizer current_groups datetime_legacy_hybrid_calendar "
     "deserialize enforce_constraint ewah_bitmap ewah_bitmap_and ewah_bitmap_empty "
     "ewah_bitmap_or extract_union get_splits get_sql_schema in_bloom_filter in_file index "
     "interval_day_time interval_year_month isfalse isnotfalse isnottrue istrue json_read "
     "likeall likeany mask_first_n mask_hash mask_last_n mask_show_first_n mask_show_last_n "
     "matchpath murmur_hash ngrams noop noopstreaming noopwithmap noopwithmapstreaming "
     "reflect2 replicate_rows restrict_information_schema split_map_privs sq_count_check "
     "to_epoch_milli tumbling_window varchar",
     {}},
});

}  // namespace

std::optional<std::string_view> FindRefusedFunction(std::string_view name) {
  for (const auto& [names, hint] : kRefusedFunctions) {
    if (std::ranges::contains(Split(names, ' '), name)) return hint;
  }
  return std::nullopt;
}

}  // namespace skep::query
