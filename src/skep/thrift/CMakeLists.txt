skep_library(thrift PUBLIC skep_base PRIVATE PkgConfig::thrift)
