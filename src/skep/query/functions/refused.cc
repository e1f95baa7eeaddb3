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
    {"java_method reflect reflect2 try_reflect",
     "skep runs no Java; run the query in Spark, and commit its files with skep overwrite --adopt"},
    {"current_user session_user user logged_in_user",
     "pass the name in a variable: --hivevar user=NAME"},
    {"approx_count_distinct approx_distinct", "count(DISTINCT x) is exact"},
    {"approx_percentile percentile_approx", "percentile and percentile_disc are exact"},
    {"monotonically_increasing_id surrogate_key", "row_number() OVER (ORDER BY ...) numbers rows"},
    {"convert_timezone localtimestamp make_timestamp_ntz to_timestamp_ntz "
     "try_make_timestamp_ntz",
     "skep has no TIMESTAMP_NTZ; from_utc_timestamp and to_utc_timestamp move a TIMESTAMP"},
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
    {"sort_array_by", "use array_sort with a lambda"},
    // The rest of Spark's.
    {"abs acos acosh add_months aes_decrypt aes_encrypt aggregate and any any_value "
     "approx_top_k approx_top_k_accumulate approx_top_k_combine approx_top_k_estimate array "
     "array_agg array_append array_compact array_contains array_distinct array_except "
     "array_insert array_intersect array_join array_max array_min array_position "
     "array_prepend array_remove array_repeat array_size array_sort array_union "
     "arrays_overlap arrays_zip ascii asin asinh assert_true atan atan2 atanh avg base64 "
     "between bigint bin binary bit_and bit_count bit_get bit_length bit_or bit_xor "
     "bitmap_and_agg bitmap_bit_position bitmap_bucket_number bitmap_construct_agg "
     "bitmap_count bitmap_or_agg bool_and bool_or boolean bround btrim cardinality case cast "
     "cbrt ceil ceiling char char_length character_length chr coalesce collect_list "
     "collect_set concat concat_ws contains conv corr cos cosh cot count count_if "
     "count_min_sketch covar_pop covar_samp crc32 csc cume_dist curdate current_catalog "
     "current_database current_date current_schema current_timestamp current_timezone date "
     "date_add date_diff date_format date_from_unix_date date_part date_sub date_trunc "
     "dateadd datediff datepart day dayname dayofmonth dayofweek dayofyear decimal decode "
     "degrees dense_rank div double e element_at elt encode endswith equal_null every exists "
     "exp explode explode_outer expm1 extract factorial filter find_in_set first first_value "
     "flatten float floor forall format_number format_string from_avro from_csv from_json "
     "from_protobuf from_unixtime from_utc_timestamp from_xml get get_json_object getbit "
     "greatest grouping grouping_id hash hex histogram_numeric hll_sketch_agg "
     "hll_sketch_estimate hll_union hll_union_agg hour hypot identifier if ifnull ilike in "
     "initcap inline inline_outer input_file_block_length input_file_block_start "
     "input_file_name instr int is_valid_utf8 isnan isnotnull isnull json_array_length "
     "json_object_keys json_tuple kll_merge_agg_bigint kll_merge_agg_double "
     "kll_merge_agg_float kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float "
     "kll_sketch_get_n_bigint kll_sketch_get_n_double kll_sketch_get_n_float "
     "kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double "
     "kll_sketch_get_quantile_float kll_sketch_get_rank_bigint kll_sketch_get_rank_double "
     "kll_sketch_get_rank_float kll_sketch_merge_bigint kll_sketch_merge_double "
     "kll_sketch_merge_float kll_sketch_to_string_bigint kll_sketch_to_string_double "
     "kll_sketch_to_string_float kurtosis lag last last_day last_value lcase lead least left "
     "len length levenshtein like listagg ln locate log log10 log1p log2 lower lpad ltrim "
     "luhn_check make_date make_dt_interval make_timestamp make_timestamp_ltz make_valid_utf8 "
     "make_ym_interval map map_concat map_contains_key map_entries map_filter map_from_arrays "
     "map_from_entries map_keys map_values map_zip_with mask max max_by md5 mean median min "
     "min_by minute mod mode month monthname months_between named_struct nanvl negative "
     "next_day not now nth_value ntile nullif nullifzero nvl nvl2 octet_length or overlay "
     "parse_url percent_rank percentile percentile_cont percentile_disc pi pmod posexplode "
     "posexplode_outer position positive pow power printf python_worker_logs quarter quote "
     "radians raise_error rand randn random randstr range rank reduce regexp regexp_count "
     "regexp_extract regexp_extract_all regexp_instr regexp_like regexp_replace regexp_substr "
     "regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy "
     "regr_syy repeat replace reverse right rint rlike round row_number rpad rtrim "
     "schema_of_avro schema_of_csv schema_of_json schema_of_variant schema_of_variant_agg "
     "schema_of_xml sec second sentences sequence sha sha1 sha2 shiftleft shiftright "
     "shiftrightunsigned shuffle sign signum sin sinh size skewness slice smallint some "
     "sort_array soundex space spark_partition_id split split_part sql_keywords sqrt "
     "st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid stack startswith std "
     "stddev stddev_pop stddev_samp str_to_map string string_agg struct substr substring "
     "substring_index sum tan tanh theta_difference theta_intersection theta_intersection_agg "
     "theta_sketch_agg theta_sketch_estimate theta_union theta_union_agg timediff timestamp "
     "timestamp_micros timestamp_millis timestamp_seconds timestampadd timestampdiff tinyint "
     "to_avro to_binary to_char to_csv to_date to_json to_number to_protobuf to_timestamp "
     "to_timestamp_ltz to_unix_timestamp to_utc_timestamp to_varchar to_xml transform "
     "transform_keys transform_values translate trim trunc try_add try_aes_decrypt try_avg "
     "try_divide try_element_at try_make_timestamp try_make_timestamp_ltz try_mod "
     "try_multiply try_parse_url try_subtract try_sum try_to_binary try_to_date try_to_number "
     "try_to_timestamp try_url_decode try_validate_utf8 typeof ucase unbase64 unhex uniform "
     "unix_date unix_micros unix_millis unix_seconds unix_timestamp upper url_decode "
     "url_encode uuid validate_utf8 var_pop var_samp variance version weekday weekofyear when "
     "width_bucket xpath xpath_boolean xpath_double xpath_float xpath_int xpath_long "
     "xpath_number xpath_short xpath_string xxhash64 year zeroifnull zip_with",
     {}},
    // The rest of Hive's.
    {"assert_true_oom bloom_filter cardinality_violation compute_stats context_ngrams "
     "create_union current_authorizer current_groups datetime_legacy_hybrid_calendar "
     "deserialize enforce_constraint ewah_bitmap ewah_bitmap_and ewah_bitmap_empty "
     "ewah_bitmap_or extract_union get_splits get_sql_schema in_bloom_filter in_file index "
     "interval_day_time interval_year_month isfalse isnotfalse isnottrue istrue json_read "
     "likeall likeany mask_first_n mask_hash mask_last_n mask_show_first_n mask_show_last_n "
     "matchpath murmur_hash ngrams noop noopstreaming noopwithmap noopwithmapstreaming "
     "replicate_rows restrict_information_schema split_map_privs sq_count_check "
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
