skep_test(input skep_input)
