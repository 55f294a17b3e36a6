"""`cbr serve`."""

import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import note
from cbr.engine.base import Base
from cbr.parallel import usable_cores

# A request gives up Python's lock at every call to SQLite, and must not then wait the usual 5 ms
# behind an import each time.
SWITCH_SECONDS = 0.0005
PATIENCE_SECONDS = 10  # a browser cannot be told that its request waits for another program
MOST_HELPERS = 4  # the server itself could not keep more of them busy
Pem = Annotated[Path | None, option("FILE", "For HTTPS, in PEM format.")]


@app.command()
def serve(
    base_path: opt.BasePath,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")
    ] = 8000,
    host: Annotated[
        str, option("ADDRESS", "Any other needs accounts: see `cbr users`.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, option("NAME", "A name that the server goes by; repeatable.")
    ] = None,
    max_upload: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The most that one request may send.")
    ] = 200,
    helpers: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Processes for a crowd; by default one a core, up to 4.",
        ),
    ] = None,
    certificate: Pem = None,
    key: Pem = None,
    new: Annotated[
        bool, typer.Option("--new", help="Begin an empty base, unless the file is there already.")
    ] = False,
) -> None:
    """Start the web app and its HTTP API."""
    import uvicorn

    from cbr.engine.first_steps import begin
    from cbr.web.app import create_app
    from cbr.web.site import Serving

    is_missing = not base_path.exists()
    if is_missing and not new:
        raise InputError(
            f"{base_path}: no such case base. Check the name, or add --new to begin an empty one."
            " `cbr demo` makes one to try."
        )
    if key and not certificate:
        raise InputError("--key belongs to a certificate. Give --certificate too.")
    if helpers is None:
        helpers = min(cores, MOST_HELPERS) if (cores := usable_cores()) > 1 else 0
    serving = Serving(host, tuple(allow_host or ()), max_upload, helpers)
    if is_missing and serving.is_shared:
        raise InputError(
            "Serving other computers needs accounts, which belong to a base. Begin it without"
            f" --host and --allow-host, then run: cbr users add {base_path} NAME --role maintainer"
        )
    with Base.open(base_path, create=new, defer=True, patience=PATIENCE_SECONDS) as base:
        config = uvicorn.Config(
            create_app(base, serving),
            log_level="warning",
            ssl_certfile=certificate,
            ssl_keyfile=key,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(f"{certificate} and its key cannot be used: {error}") from None
        with _listening(host, port) as listener:
            begin(base)  # only now, so that a refused start leaves no file
            address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            scheme = "https" if certificate else "http"
            note(f"Serving {base_path} at {scheme}://{address}/ (Ctrl+C stops it)")
            if is_missing:
                note("It is a new, empty base. Open that address to fill it.")
            if serving.is_shared and not certificate:
                note("Warning: without --certificate or an HTTPS proxy, passwords travel in clear.")
            sys.setswitchinterval(SWITCH_SECONDS)
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are tidied
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        problem = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {problem}. Give another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
