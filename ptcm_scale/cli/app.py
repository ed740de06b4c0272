"""The `ptcm` command group, to which the other modules add their commands."""

import click
import cloup

from ptcm_scale import __version__


def example(*commands: str) -> str:
    """The end of a command's help. Click does not wrap a paragraph that starts with a backspace."""
    return "\b\nexample:" + "".join(f"\n  ptcm {command}" for command in commands)


@cloup.group(
    epilog=example("train books/ -o model", "neighbours model bread"),
    no_args_is_help=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="ptcm-scale %(version)s")
def ptcm() -> None:
    """Word meanings from plain text with the predictive Temporal Context Model."""
