skep_test(compact_parquet skep_compact skep_thrift Parquet::parquet_shared PkgConfig::thrift)
