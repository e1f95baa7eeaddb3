-- One day of the raw log becomes a row for each label of each visit.
SET hive.exec.dynamic.partition.mode=nonstrict;
CREATE TABLE ${hivevar:target} (
  user_id BIGINT, action STRING, label STRING, site STRING, item INT, spent DECIMAL(10,2), seen STRING
) PARTITIONED BY (dt STRING) STORED AS PARQUET LOCATION '${hivevar:location}';

INSERT OVERWRITE TABLE ${hivevar:target} PARTITION (dt='${hivevar:dt}')
SELECT CAST(get_json_object(line, '$.user') AS BIGINT),
       upper(get_json_object(line, '$.action')),
       label,
       parse_url(get_json_object(line, '$.page'), 'HOST'),
       CAST(regexp_extract(get_json_object(line, '$.page'), '/item-(\\d+)', 1) AS INT),
       nvl(CAST(get_json_object(line, '$.cart.total') AS DECIMAL(10,2)), 0),
       from_unixtime(CAST(get_json_object(line, '$.at') AS BIGINT), 'yyyy-MM-dd HH:mm:ss')
FROM raw_log
LATERAL VIEW explode(split(get_json_object(line, '$.labels'), ',')) labels AS label
WHERE dt = '${hivevar:dt}' AND get_json_object(line, '$.action') != 'ping';
