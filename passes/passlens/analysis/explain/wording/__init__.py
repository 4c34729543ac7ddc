"""The cause and the remedy of each code, in words: one function for each code.

The rules that find a cause pass facts to these functions, and write no sentence themselves.
"""
