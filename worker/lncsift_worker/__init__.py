"""The Celery worker: plan, classify, assemble and reconcile."""
