"""What outlives a process: rows in the database, and bulk data in the data folder.

Workers use only the folder modules, so this package imports nothing itself.
"""
