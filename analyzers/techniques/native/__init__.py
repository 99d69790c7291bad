"""CUDA, HIP and C++ inside Python strings: lexed, preprocessed and linked to their callers."""
