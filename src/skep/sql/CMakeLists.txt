skep_library(sql PUBLIC skep_ops skep_query)
