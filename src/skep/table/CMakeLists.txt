skep_library(table PUBLIC skep_commit skep_catalog PRIVATE nlohmann_json::nlohmann_json)
