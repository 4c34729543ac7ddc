"""The functions that workers run. A worker imports every module here before its first call."""
