"""The fuzzer of every parser."""
