"""Compiled inner loops. Each releases the GIL; the callers spread them over threads.

A kernel checks no bounds, so it is private, behind an entry point that checks its arguments with
`checks` and allocates its arrays. Allocating in Python also halves the time to compile.
"""
