skep_test(write skep_write Parquet::parquet_shared)
