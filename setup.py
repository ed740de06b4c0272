"""Compile the default method's kernels when the package is built, so that a first run need not."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithKernels(build_py):
    def run(self) -> None:
        super().run()
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(__file__).parent if self.editable_mode else Path(self.build_lib)
            environment = os.environ | {"PTCM_BUILDING_KERNELS": "1", "NUMBA_CACHE_DIR": scratch}
            environment["NUMBA_BOUNDSCHECK"] = "0"
            command = [sys.executable, "-B", "-m", "ptcm_scale.cli.precompile", scratch]
            if subprocess.run(command, cwd=home, env=environment).returncode:
                self.warn("the kernels were not compiled now, so the first run will compile them")


setup(cmdclass={"build_py": BuildWithKernels})
