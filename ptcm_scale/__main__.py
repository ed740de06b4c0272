"""`python -m ptcm_scale` is the `ptcm` command."""

from ptcm_scale.cli.main import run

if __name__ == "__main__":
    run()
