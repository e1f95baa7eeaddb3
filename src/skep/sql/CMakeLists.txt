skep_library(sql PUBLIC skep_ops)
