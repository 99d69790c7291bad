"""What runs inside the sandbox, beside the submission. The judge trusts none of its word."""
