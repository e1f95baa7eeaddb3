skep_library(storage
  PUBLIC skep_base
  PRIVATE CURL::libcurl aws-cpp-sdk-s3 nlohmann_json::nlohmann_json)
