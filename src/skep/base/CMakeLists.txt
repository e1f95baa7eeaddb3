skep_library(base PUBLIC fmt::fmt Threads::Threads)
