skep_test(parquet_writer skep_format Parquet::parquet_shared)
