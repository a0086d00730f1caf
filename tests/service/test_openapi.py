"""Schemathesis drives every route from the API's own description, on Postgres and S3."""

import hypothesis
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.support import EXAMPLE

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def test_no_request_meets_a_server_error(real_bench):
    alice, http = real_bench.user(s3_prefixes=["s3://inputs"], requests_per_minute=10**6)
    done = alice.submit(EXAMPLE)
    real_bench.work()
    unfinished = http.post("/v1/uploads", json={"name": "a.fa", "bytes": 3}).json()["id"]
    real = {"job_id": done.id, "upload_id": unfinished, "input": alice.upload(EXAMPLE)}
    schema = schemathesis.openapi.from_url(f"{real_bench.url}/openapi.json")
    operations = sorted(
        (each.ok() for each in schema.get_all_operations()), key=lambda each: each.method == "delete"
    )
    statuses = set()

    def call(case):
        headers = {"Authorization": http.headers["Authorization"]}
        statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

    for operation in operations:
        cases = hypothesis.strategies.one_of(
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        )

        @hypothesis.settings(max_examples=40 if operation.body or operation.query else 10)
        @hypothesis.given(cases)
        def check(case):
            call(case)
            # Random names alone would never get past a 404 or a 403.
            for values in (case.path_parameters, case.body):
                if isinstance(values, dict):
                    values.update({name: real[name] for name in real.keys() & values.keys()})
            if "prefix" in case.query:
                case.query["prefix"] = f"s3://inputs/{case.query['prefix']}"
            call(case)

        check()

    assert statuses >= {200, 201, 202, 204, 404, 409, 422}
