skep_test(storage)
