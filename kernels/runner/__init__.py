"""This machine as a place to run kernels: its devices, its Python and its worker processes."""
