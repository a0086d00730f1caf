"""What the API and the workers share: tables, states, leases, object storage, wake-ups and settings.

The database owns every job's state. Storage holds only bytes that the database points to, and a wake-up only
tells a worker to look, so losing or repeating one is harmless.
"""
