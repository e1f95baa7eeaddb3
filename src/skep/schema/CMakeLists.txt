skep_library(schema PUBLIC skep_base PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson)
