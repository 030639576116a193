"""How the work of each parser grows with awkward input: python -m benchmarks.parsers"""
