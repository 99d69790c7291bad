"""Plans and stores re-runs, and works out the evidence level that they give."""
