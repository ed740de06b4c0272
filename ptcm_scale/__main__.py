"""The `ptcm` command, which is also `python -m ptcm_scale`."""

import gc
import os
import signal


def start() -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # while importing, there is nothing to clean up
    gc.set_threshold(200_000)  # imports make the collector walk the same objects over and over
    from ptcm_scale.cli.main import run

    run()


if __name__ == "__main__":
    start()
