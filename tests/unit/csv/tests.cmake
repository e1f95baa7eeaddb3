skep_test(csv skep_format)
