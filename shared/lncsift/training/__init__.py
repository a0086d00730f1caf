"""From labelled files to a calibrated model with its card. Each architecture fits its own networks."""
