skep_test(compression skep_format)
