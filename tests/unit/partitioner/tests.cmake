skep_test(partitioner skep_write)
