skep_library(storage PUBLIC skep_base)
