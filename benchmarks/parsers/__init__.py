"""How the work of each parser grows with hostile input: python -m benchmarks.parsers"""
