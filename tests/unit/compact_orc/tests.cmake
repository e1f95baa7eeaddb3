skep_test(compact_orc skep_compact orc::orc)
