skep_test(compact_plan skep_compact)
