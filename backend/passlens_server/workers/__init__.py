"""Worker processes. They read and write files and never see the database, so any can be killed."""
