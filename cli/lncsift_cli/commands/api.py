"""`lncsift api`: the HTTP side of a service."""

from typing import Annotated

import typer

DEFAULT_PORT = 8642

HostOption = Annotated[str, typer.Option(help="The interface to listen on.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")]


def api(host: HostOption = "127.0.0.1", port: PortOption = DEFAULT_PORT) -> None:
    """Run the API, on the servers that the settings name."""
    import logging
    import signal

    from lncsift.service.connections import open_servers
    from lncsift.service.logs import configure_logging
    from lncsift_api.app import create_server, listen

    service = open_servers()
    configure_logging(service.settings.log_level or "INFO")
    listener, url = listen(host, port)
    server = create_server(service)
    # uvicorn raises the signal again once it has stopped, which would otherwise end in a failure status.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    logging.getLogger("lncsift").info("listening on %s", url)
    server.run([listener])
