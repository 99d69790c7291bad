"""Stubs of the modules that KernelBot puts beside a submission. None affects a verdict."""
