"""`mirror completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
_LOAD_COMPDEF = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }"


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a tab-completion script for your shell.

    \b
    Examples:
      mirror completion bash >> ~/.bashrc
      mirror completion zsh >> ~/.zshrc
      mirror completion fish > ~/.config/fish/completions/mirror.fish
    """
    root = context.find_root().command
    script = _SHELLS[shell](root, {}, "mirror", "_MIRROR_COMPLETE").source()
    # The first line has to stay first, for those who keep the script in zsh's fpath.
    click.echo(script.replace("\n", f"\n{_LOAD_COMPDEF}\n", 1) if shell == "zsh" else script)
