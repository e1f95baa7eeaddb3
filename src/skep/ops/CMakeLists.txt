skep_library(ops PUBLIC skep_ingest skep_input skep_compact PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(internal/worker_messages.cc PROPERTIES
  COMPILE_DEFINITIONS SKEP_VERSION="${PROJECT_VERSION}")
