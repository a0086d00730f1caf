"""Scripts for a checkout: the demo, and the real servers without Docker."""
