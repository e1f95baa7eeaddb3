skep_test(orc skep_format orc::orc)
