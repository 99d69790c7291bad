"""`mirror serve`."""

import errno
import socket
from ipaddress import ip_address

import click

from mirror.cli.options import home_option, open_mirror
from mirror.output.text import safe
from mirror.values.errors import MirrorError


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="0 picks a free port.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. Anyone who can reach it can read the whole store.",
)
@home_option
def serve(port: int, host: str) -> None:
    """Browse the store in a read-only web site, until interrupted.

    The site's address is printed on stdout. New imports and runs appear without a restart.

    \b
    Examples:
      mirror serve
      mirror serve --port 0
    """
    import uvicorn

    from mirror.ranking.update import open_store
    from mirror.web.app import create_app
    from mirror.web.guards import LOOPBACK_NAMES

    home = open_mirror().home
    # Report a missing store now, and migrate an old one before the first request.
    open_store(home).close()
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{address}]" if listener.family == socket.AF_INET6 else address
        is_private = ip_address(address).is_loopback
        names = [*dict.fromkeys((*LOOPBACK_NAMES, name, host.lower()))]
        app = create_app(home, hosts=names if is_private else None)
        click.echo(f"Serving {safe(str(home))}. Press Ctrl+C to stop.", err=True)
        if not is_private:
            said = "Warning: there is no login. Anyone who can reach this port can read the store."
            click.secho(said, fg="yellow", err=True)
        click.echo(f"http://{name}:{port}/")
        config = uvicorn.Config(app, log_level="warning", server_header=False, ws="none")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Bound here and not by uvicorn, to learn the port and to explain a failure."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except TypeError as error:
        raise MirrorError(f"Cannot listen on {host!r}: it is not a host name.") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            advice = "Give another with --port, or --port 0 for any free one."
            raise MirrorError(f"Port {port} is in use. {advice}") from error
        advice = "Check --host and --port."
        raise MirrorError(f"Cannot listen on {host}: {error.strerror}. {advice}") from error
