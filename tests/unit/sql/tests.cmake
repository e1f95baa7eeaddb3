skep_test(sql skep_sql)
