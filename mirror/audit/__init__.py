"""A submission's licence and origins, the upstream projects behind them, and takedowns."""
