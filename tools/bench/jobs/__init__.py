"""One job, or one family of jobs, a file. Each `run` gets the stage and returns a report."""
