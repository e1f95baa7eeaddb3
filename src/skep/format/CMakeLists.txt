skep_library(format
  PUBLIC skep_schema skep_storage Arrow::arrow_shared
  PRIVATE Parquet::parquet_shared simdjson::simdjson)
