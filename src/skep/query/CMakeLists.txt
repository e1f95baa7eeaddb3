skep_library(query PUBLIC skep_table
  PRIVATE skep_format simdjson::simdjson PkgConfig::icu PkgConfig::pcre2 PkgConfig::xxhash
          PkgConfig::crypto ZLIB::ZLIB ${CMAKE_DL_LIBS})
