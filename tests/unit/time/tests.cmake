skep_test(time skep_format)
