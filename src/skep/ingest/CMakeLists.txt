skep_library(ingest PUBLIC skep_write skep_table PRIVATE PkgConfig::rdkafka)
