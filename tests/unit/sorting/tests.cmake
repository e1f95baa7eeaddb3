skep_test(sorting THREADS skep_merge)
