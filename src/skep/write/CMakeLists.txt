skep_library(write PUBLIC skep_format PRIVATE nlohmann_json::nlohmann_json)
