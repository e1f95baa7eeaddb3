skep_test(json skep_format nlohmann_json::nlohmann_json)
