"""How submissions and boards are named."""
