"""`mirror key`."""

import click

from mirror.cli.formats import write_json, write_list
from mirror.cli.options import format_option, home_option, list_format_option, open_mirror
from mirror.cli.terminal import badge, print_table
from mirror.output.text import count
from mirror.values.receipts import Key, Trust

_CSV_COLUMNS = ("id", "name", "trust", "is_own", "receipts")


@click.group()
@home_option
def key() -> None:
    """Manage this store's signing key, and the keys whose receipts it trusts.

    \b
    Examples:
      mirror key new
      mirror key trust rented.pub --name rented-h100
    """


@key.command()
@format_option
@home_option
def new(output_format: str) -> None:
    """Create this store's signing key, and print the public key.

    The private key stays in the store's folder, which no sandbox can read. An existing key is
    never replaced.

    \b
    Example:
      mirror key new
    """
    _print_own(open_mirror().new_key(), output_format)


@key.command()
@format_option
@home_option
def show(output_format: str) -> None:
    """Print this store's public key, so that other stores can trust it.

    \b
    Example:
      mirror key show > rented.pub
    """
    _print_own(open_mirror().own_key(), output_format)


@key.command()
@click.argument("file")
@click.option("--name", metavar="NAME", help="A name to show beside the runs that it signs.")
@format_option
@home_option
def trust(file: str, name: str | None, output_format: str) -> None:
    """Trust a key, so that its receipts count as evidence, including those already imported.

    FILE is the public key, as printed by its owner's `mirror key show`. Anyone who has the private
    key can then confirm or dispute any reported time in this store.

    \b
    Example:
      mirror key trust rented.pub --name rented-h100
    """
    _print_change(open_mirror().trust_key(file, name=name), output_format)


@key.command()
@click.argument("reference", metavar="KEY")
@format_option
@home_option
def revoke(reference: str, output_format: str) -> None:
    """Stop trusting a key. Its receipts are kept, and count again if you trust it again.

    KEY is the key's name, the first 12 or more digits of its id, or its public key file.

    \b
    Example:
      mirror key revoke rented-h100
    """
    _print_change(open_mirror().revoke_key(reference), output_format)


@key.command("list")
@list_format_option
@home_option
def list_keys(output_format: str) -> None:
    """List this store's own key, the trusted and revoked keys, and others that signed a receipt.

    \b
    Example:
      mirror key list --format json
    """
    keys = open_mirror().keys()
    if output_format != "table":
        write_list(keys, output_format, _CSV_COLUMNS)
        return
    rows = []
    for known in keys:
        name = known.name or ("this store" if known.is_own else None)
        rows.append((badge(known.trust), f"{known.receipts:,}", name, known.id))
    print_table(("Trust", "Receipts", "Name", "Key"), rows)
    click.echo(f"{count(len(keys), 'key')}.", err=True)


def _print_own(own: Key, output_format: str) -> None:
    if output_format == "json":
        write_json(own)
    else:
        click.echo(own.public_key, nl=False)
    revoked = " It is revoked." if own.trust is Trust.REVOKED else ""
    click.echo(f"This store's key is {own.id}.{revoked}", err=True)


def _print_change(changed: Key, output_format: str) -> None:
    if output_format == "json":
        write_json(changed)
    named = f" ({changed.name})" if changed.name else ""
    receipts = count(changed.receipts, "receipt")
    click.echo(f"Key {changed.id}{named} is {changed.trust}. It signed {receipts} here.", err=True)
