skep_test(text skep_format)
