"""The default architecture: coding evidence and composition, fused by small dense networks."""
