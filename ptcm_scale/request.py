"""Internal. One call's options, checked and put to work. The library and the command line both come here.

The pipeline, and Numba with it, is imported only once the options have passed.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

from ptcm_scale import storage
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.sources import ReadingOptions
from ptcm_scale.corpora.text import Text
from ptcm_scale.record import Record
from ptcm_scale.settings import DERIVING, Settings, whole
from ptcm_scale.workfolder import Checkpoints, fingerprint, work_folder

if TYPE_CHECKING:
    from ptcm_scale.pipeline import Run

READING = ("encoding", "field", "plain")
RUNNING = ("threads", "memory", "tmp", "progress")


class AlreadyDone(Exception):
    """The run that was to be resumed had finished."""


class Request:
    """With an `output` among the options, temporary files go to a work folder and the run can be resumed."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options = {"progress": True, **options}
        self.tokenizer_function = options["tokenizer"] if callable(options.get("tokenizer")) else None
        given = {setting.name: options.get(setting.name) for setting in fields(Settings)}
        if given["tokenizer"] == "callable":
            raise PtcmError("tokenizer must be one of words, whitespace, nltk, or a Python function")
        self.requested = Settings(**(given | {"tokenizer": "callable"} if self.tokenizer_function else given))
        self._reading = ReadingOptions(**{name: options[name] for name in READING if name in options})
        self.job = Job(**{name: options[name] for name in RUNNING if name in options})
        self._exits = ExitStack()
        self._fingerprint: str | None = None

    def __enter__(self) -> Self:
        self._exits.enter_context(self.job)
        return self

    def __exit__(self, *error: Any) -> None:
        self._exits.__exit__(*error)

    def _text(self) -> Text:
        return Text(self._options.get("source"), self._options.get("texts"), self._reading, self.job)

    def _start(self, kind: str, text: Text | None = None, earlier: Record | None = None) -> "Run":
        options, checkpoints = self._options, Checkpoints()
        if (output := options.get("output")) is not None:
            run = None
            if text and text.inputs:
                self._fingerprint = fingerprint(
                    text.inputs, [self.requested.as_dict(), vars(self._reading), kind]
                )
                run = self._fingerprint and self._fingerprint + str(earlier.meta["tokens"] if earlier else "")
            resume = bool(options.get("resume"))
            finished = resume and run and storage.peek(output).get("run") == self._fingerprint
            if not finished:
                storage.check_destination(output, kind, replace=bool(options.get("force")))
            checkpoints = self._exits.enter_context(
                work_folder(output, run, resume and not finished, self.job)
            )
            if finished:
                raise AlreadyDone(f"{output}: that run had finished, so there is nothing to resume")
        client = options.get("client")
        if options.get("scheduler"):
            from ptcm_scale.cluster import connect

            client = self._exits.enter_context(connect(options["scheduler"]))
        with self.job.stage("start"):
            from ptcm_scale.pipeline import Run

        return Run(self.job, checkpoints, client)

    def _observed(self, run: "Run", as_model: Callable[..., Any] | None) -> "Run":
        from ptcm_scale.methods.online import Observer

        callback = self._options.get("callback")
        if callback is None or as_model is None:
            return run
        if not callable(callback):
            raise PtcmError("callback must be a function that takes the model")
        every = whole("callback_every", self._options["callback_every"])
        return run._replace(
            observer=Observer(every, lambda r: callback(as_model(r, self.tokenizer_function)))
        )

    def _from_text(self, kind: str, as_model: Callable[..., Any] | None = None) -> tuple[Any, ...]:
        tokenizer, text = self.requested.with_defaults().make_tokenizer(self.tokenizer_function), self._text()
        tokenizer.normalise("a")  # an unknown stemmer fails here, before the text is read
        return text, self.requested, tokenizer, self._observed(self._start(kind, text), as_model)

    def train(self, as_model: Callable[..., Any] | None = None) -> Record:
        arguments = self._from_text("model", as_model)
        from ptcm_scale import pipeline

        return pipeline.train(*arguments)

    def count(self) -> Record:
        arguments = self._from_text("counts")
        from ptcm_scale import pipeline

        return pipeline.count(*arguments).counts_only()

    def update(
        self, earlier: Record, kind: str = "model", as_model: Callable[..., Any] | None = None
    ) -> Record:
        earlier.require_full()
        text = self._text()
        run = self._observed(self._start(kind, text, earlier), as_model)
        from ptcm_scale import pipeline

        return pipeline.update(earlier, text, earlier.settings.make_tokenizer(self.tokenizer_function), run)

    def merge(self, parts: Sequence[Record]) -> Record:
        self._start("counts")
        from ptcm_scale import pipeline

        return pipeline.merge(parts, self.job)

    def derive(self, counts: Record) -> Record:
        self._start("model")
        from ptcm_scale import pipeline

        return pipeline.rederive(counts, {name: getattr(self.requested, name) for name in DERIVING}, self.job)

    def save(self, record: Record, kind: str) -> None:
        with self.job.stage("save"):
            storage.save(self._options["output"], record.changed(run=self._fingerprint).store(kind), self.job)
