"""What can go wrong in the service. A `code` is part of the HTTP interface, and does not change."""

from lncsift.errors import LncsiftError


class Refusal(LncsiftError):
    """A request that the service will not carry out."""

    status = 422
    code = "invalid_request"
    retry_after: int | None = None


class Unauthorized(Refusal):
    status, code = 401, "unauthorized"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class NotFound(Refusal):
    status, code = 404, "not_found"


class Conflict(Refusal):
    status, code = 409, "conflict"


class TooLarge(Refusal):
    status, code = 413, "too_large"


class TooManyJobs(Refusal):
    status, code, retry_after = 429, "too_many_jobs", 5


class RateLimited(Refusal):
    status, code = 429, "rate_limited"

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Outage(LncsiftError):
    """A server is away. That is no fault of the job, which waits."""

    def __init__(self, dependency: str, cause: object) -> None:
        super().__init__(f"the {dependency} is unavailable ({str(cause).strip().partition(chr(10))[0]})")
        self.dependency = dependency


class ObjectGone(LncsiftError):
    """A stored object is missing, unreadable, or no longer the version that was asked for."""


class DamagedChunk(LncsiftError):
    """A chunk, or its result, did not come back from storage as it was written."""

    def __init__(self, index: int) -> None:
        super().__init__(f"the stored copy of chunk {index} is damaged or missing. A retry rebuilds it")
        self.index = index


class LeaseLost(Exception):
    """The task was cancelled, or now belongs to another worker."""
