skep_library(catalog PUBLIC skep_schema skep_storage PRIVATE nlohmann_json::nlohmann_json)
