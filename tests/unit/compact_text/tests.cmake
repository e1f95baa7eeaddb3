skep_test(compact_text skep_compact ZLIB::ZLIB)
