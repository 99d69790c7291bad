"""Benchmark reports. These modules say what a report prints, and `crosscheck` whether it holds.

- A format (`markdown`, `plain`, `profiles`) finds the tables in the text.
- `columns` tells what each column holds, and `sections` reads the rows by that.
- `statements` reads what the prose says of the GPU, the date and the toolchain.
- `documents` joins those, and `sources` hands each section on as a record.
"""
