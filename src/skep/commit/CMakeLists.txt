skep_library(commit PUBLIC skep_storage skep_schema PRIVATE nlohmann_json::nlohmann_json)
