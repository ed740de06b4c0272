"""Internal. Check a call's options, and only then import Numba and learn."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from ptcm_scale import storage
from ptcm_scale.corpora.errors import import_extra
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.sources import ReadingOptions
from ptcm_scale.corpora.text import Text
from ptcm_scale.grammar.contents import Contents
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.request import READING, RUNNING
from ptcm_scale.workfolder import work_folder


def learn_with(options: Mapping[str, Any]) -> Contents:
    """With an `output` among the options, the grammar is saved there."""
    settings, output = GrammarSettings.chosen(options), options.get("output")
    reading = ReadingOptions(**{name: options[name] for name in READING})
    if settings.method == "nmf":
        import_extra("sklearn.decomposition", "nmf")
    job = Job(**{name: options[name] for name in RUNNING})
    text = Text(options["source"], options.get("texts"), reading, job)
    with ExitStack() as stack:
        if output is not None:
            storage.check_destination(output, "grammar", replace=options["force"])
            stack.enter_context(work_folder(output, None, False, job))
        from ptcm_scale.grammar.learning import learn

        contents = learn(text, settings, stack.enter_context(job))  # SciPy's BLAS is loaded by now
        if output is not None:
            with job.stage("save"):
                storage.save(output, storage.Store("grammar", contents.meta, contents.arrays), job)
    return contents
