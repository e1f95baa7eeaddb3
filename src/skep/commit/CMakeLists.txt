skep_library(commit PUBLIC skep_catalog PRIVATE nlohmann_json::nlohmann_json)
