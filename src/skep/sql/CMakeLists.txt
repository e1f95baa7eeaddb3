skep_library(sql PUBLIC skep_ops PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
