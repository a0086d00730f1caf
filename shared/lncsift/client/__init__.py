"""A typed client of the service.

with Client() as client:
    job = client.wait(client.submit("transcripts.fa").id)
    for prediction in client.predictions(job.id):
        ...
"""

from lncsift.client.client import Client
from lncsift.client.connection import ServiceError
from lncsift.jobs.documents import Job
from lncsift.options import Options

__all__ = ["Client", "Job", "Options", "ServiceError"]
