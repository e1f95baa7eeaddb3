skep_library(input PUBLIC skep_write skep_table)
