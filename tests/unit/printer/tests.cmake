skep_test(printer skep_format Parquet::parquet_shared)
