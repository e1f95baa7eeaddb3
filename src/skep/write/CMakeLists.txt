skep_library(write PUBLIC skep_format)
