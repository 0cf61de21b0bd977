"""Measuring what a piece of work takes."""

import tracemalloc

SLACK = 3e6  # small arrays are left to the allowance for each thread


def peak_of(work):
    work()  # compiling is the interpreter's share
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
