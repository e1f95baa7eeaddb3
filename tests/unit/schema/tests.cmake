skep_test(schema skep_schema)
