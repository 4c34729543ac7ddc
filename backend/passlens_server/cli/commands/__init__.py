"""One module for each command. All are imported at every start, so slow imports go inside."""
