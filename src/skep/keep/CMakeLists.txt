skep_library(keep PUBLIC skep_ingest PRIVATE prometheus-cpp::core)
