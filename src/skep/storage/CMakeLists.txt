skep_library(storage
  PUBLIC skep_base
  PRIVATE CURL::libcurl aws-cpp-sdk-s3 aws-cpp-sdk-core nlohmann_json::nlohmann_json)
