skep_library(table PUBLIC skep_commit skep_catalog PRIVATE skep_format nlohmann_json::nlohmann_json)
