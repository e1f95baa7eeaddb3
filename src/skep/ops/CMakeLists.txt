skep_library(ops PUBLIC skep_keep skep_undo skep_load)
