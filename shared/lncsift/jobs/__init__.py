"""The state of the service: tables, leases, object storage, wake-ups and settings."""
