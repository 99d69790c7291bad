"""Which times may be compared, and the place of each among them."""
