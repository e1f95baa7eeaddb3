skep_test(adoption skep_input Parquet::parquet_shared)
