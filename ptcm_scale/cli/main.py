"""The entry point: choose a command, and turn errors into one line and an exit status."""

import logging
import math
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import click

from ptcm_scale.cli.app import load_commands, ptcm
from ptcm_scale.errors import PtcmError, UnknownWordError, spell_options_as_flags


def _fail(error: Exception, message: str = "", status: int = 1) -> int:
    parts = [message or str(error), *getattr(error, "__notes__", ())]
    print("ptcm: error: " + " ".join("; ".join(parts).splitlines()), file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    handler, log = logging.StreamHandler(), logging.getLogger("ptcm_scale")
    handler.setFormatter(logging.Formatter("ptcm: %(message)s"))
    log.addHandler(handler)
    try:
        with spell_options_as_flags(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: log.warning(message)
            arguments = list(sys.argv[1:] if argv is None else argv)
            load_commands(*arguments[:1])
            with ptcm.make_context("ptcm", arguments, obj=handler) as context:
                ptcm.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:  # after --help or --version
        return done.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ptcm"
        return _fail(error, f"{error.format_message()[:500]} (see {command} --help)", status=2)
    except (PtcmError, UnknownWordError) as error:
        return _fail(error)
    except BrokenPipeError:
        pass
    except OSError as error:
        return _fail(error, f"{error.filename or 'output'}: {error.strerror or error}")
    except MemoryError as error:
        return _fail(error, "out of memory; when training, --memory sets a budget that is kept to")
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 0


class _Interrupter:
    """A signal handler that raises KeyboardInterrupt at most once a second, so that clean-up finishes."""

    last = -math.inf

    def __call__(self, *_: object) -> None:
        if time.monotonic() > self.last + 1:
            self.last = time.monotonic()
            raise KeyboardInterrupt

    def try_again(self, lost: "sys.UnraisableHookArgs") -> None:
        """Resend an interrupt that Python dropped because it was raised in a finalizer or a C callback."""
        if lost.exc_type is not KeyboardInterrupt:
            return sys.__unraisablehook__(lost)
        self.last = 0
        threading.Timer(0.01, os.kill, [os.getpid(), signal.SIGINT]).start()


def run() -> NoReturn:
    if "_PTCM_COMPLETE" in os.environ:  # the shell asks for completions
        load_commands()
        ptcm.main(prog_name="ptcm")
    interrupter = _Interrupter()
    sys.unraisablehook = interrupter.try_again
    signal.signal(signal.SIGINT, interrupter)
    signal.signal(signal.SIGTERM, interrupter)
    with suppress(AttributeError):
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = main()
    except (Exception, KeyboardInterrupt):
        if interrupter.last < 0:  # an import that is interrupted may raise something else
            raise
        status = 130
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        sys.stderr.flush()
    # Files are closed by now. An ordinary exit would wait for busy threads, and for Numba to unload.
    os._exit(status)
