skep_test(catalog skep_catalog)
