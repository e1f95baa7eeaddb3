skep_library(merge
  PUBLIC skep_format
  PRIVATE skep_thrift Parquet::parquet_shared orc::orc PkgConfig::isal PkgConfig::xxhash)
