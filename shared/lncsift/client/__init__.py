"""A typed client of the service.

with Client() as client:
    job = client.wait(client.submit("transcripts.fa").id)
    for prediction in client.predictions(job.id):
        ...
"""

from lncsift.client.client import Client
from lncsift.client.connection import ServiceError
from lncsift.options import Options
from lncsift.protocol import Job

__all__ = ["Client", "Job", "Options", "ServiceError"]
