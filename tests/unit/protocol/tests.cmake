skep_test(protocol skep_sql Parquet::parquet_shared SHARDS 8)
