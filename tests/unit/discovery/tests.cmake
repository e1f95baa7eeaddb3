skep_test(discovery skep_table skep_format Parquet::parquet_shared)
