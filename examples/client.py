"""Classify a file on a service, print its confident lncRNAs, and download the results.

Start `lncsift serve`, or set LNCSIFT_URL and LNCSIFT_API_KEY. Then:

    python examples/client.py examples/transcripts.fa job
"""

import sys

from lncsift.client import Client, Options


def main(transcripts: str, folder: str) -> None:
    with Client() as client:
        job = client.submit(transcripts, options=Options(strand="forward", write=("fasta",)))
        job = client.wait(job.id)
        if job.state != "succeeded":
            sys.exit(job.error.message if job.error else f"The job was {job.state}")
        for prediction in client.predictions(job.id):
            if prediction.label == "lncRNA" and prediction.confident:
                print(prediction.id, prediction.p_lncrna)
        client.download(job.id, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
