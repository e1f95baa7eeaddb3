skep_test(json skep_format)
