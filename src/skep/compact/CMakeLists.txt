skep_library(compact
  PUBLIC skep_format
  PRIVATE Parquet::parquet_shared orc::orc PkgConfig::isal)
