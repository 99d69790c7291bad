"""What follows from a licence verdict: a policy's decision, notices, SPDX documents, vendoring."""
