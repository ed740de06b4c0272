"""The public functions: train, count, merge, derive and load."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ptcm_scale.corpora import ReadingOptions, Source, Texts, TextSource, TokenizerFunction
from ptcm_scale.counting import CooccurrenceCounts, count_corpus, merge_counts, read_corpus, run_fingerprint
from ptcm_scale.errors import PtcmError
from ptcm_scale.methods import TrainingContext, learn, open_state, refit, rules_for
from ptcm_scale.model import Counts, Model, make_callback, with_gensim_keywords
from ptcm_scale.runtime import Cluster, PathLike, running
from ptcm_scale.settings import Settings
from ptcm_scale.store import Checkpoints, Destination, StoredData, folders


@with_gensim_keywords
def train(
    source: Source | None = None,
    *,
    texts: Texts | None = None,
    method: str | None = None,
    rho: float | Sequence[float] | None = None,
    phi: float | str | None = None,
    tail: float | None = None,
    dim: int | None = None,
    min_count: int | None = None,
    max_vocab: int | None = None,
    stopwords: str | Iterable[str] | None = None,
    threads: int | None = None,
    preset: str | None = None,
    spelling: float | None = None,
    word_rho: str | Mapping[str, float] | None = None,
    phi_decay: int | None = None,
    keep: int | str | None = None,
    start: str | None = None,
    vocabulary: PathLike | Iterable[str] | None = None,
    tokenizer: str | TokenizerFunction | None = None,
    keep_case: bool | None = None,
    stem: str | None = None,
    boundary: str | None = None,
    carry: float | None = None,
    phrases: bool | None = None,
    phrase_list: PathLike | Iterable[str] | None = None,
    encoding: str | None = None,
    field: str | None = None,
    plain: bool = False,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    client: Cluster = None,
    callback: Callable[[Model], object] | None = None,
    callback_every: int = 10_000,
    progress: bool = True,
    keep_counts: bool | None = None,
    output: PathLike | None = None,
    slim: bool = False,
    force: bool = False,
    resume: bool = False,
) -> Model:
    """Learn a model from text. A setting that is None takes the method's default.

    Parameters
    ----------
    source : path, list of paths, or iterable of token lists, optional
        Files, folders and patterns are read and tokenized. Lists of tokens are used as they are.
    texts : iterable of str or of dict, Series, DataFrame or Dataset, optional
        Raw strings, in place of `source`; or rows, of which `field` holds the text.
    method : {"ptcm-mi", "ptcm-a", "ptcm"}
        Our extension, which gives the best vectors; or the paper's analytic or online model.
    rho : float or list of float, optional
        The share of the context that is retained after each word: 0.75, or 0.7 for the paper's methods.
        With several, the paper's methods learn an M and an S for each.
    phi : float or "auto", optional
        The weight of semantic feedback: "auto", or 0.4 for the paper's methods.
    tail : float, optional
        The weight below which a word leaves the context: 0.03, or 0.01 for the paper's methods.
    dim : int, optional
        The length of the vectors: 300. For "ptcm-mi" it is 440 from 10M tokens, and 500 from 30M.
    min_count : int, optional
        Rarer words are removed from the text: 5.
    max_vocab : int, optional
        Keep only this many of the commonest words.
    stopwords : str or list of str, optional
        "auto", "none", "top:N", "file:PATH", a language, or the words themselves.
    preset : {"fast", "default", "best", "paper"}, optional
        A set of defaults. "paper" is its simulations: exact "ptcm", rho = phi = 0, and nothing dropped.
    spelling : float, optional
        For "ptcm-mi", the weight of word forms: 0.5.
    word_rho : str or dict, optional
        A rho for each word: "frequency", "file:PATH", or the rates themselves.
    phi_decay : int, optional
        For "ptcm", the tokens after which phi has halved.
    keep : int or "all", optional
        For "ptcm": the least number of blocks in which the order of the text is kept. More are closer to
        the equations, and take more memory. "all" is exact at any size.
    start : {"zero", "uniform"}, optional
        For "ptcm", the first context, M and S.
    vocabulary : path or list of str, optional
        Keep just these words, or those of a word list, a model or counts.
    tokenizer : {"words", "whitespace", "nltk"} or callable, optional
        A function takes a line and returns its tokens.
    keep_case : bool, optional
        Do not lower-case.
    stem : str, optional
        The language of a Snowball stemmer.
    boundary : {"none", "document", "paragraph", "sentence", "line"}, optional
        Where the context is reset: by default, at each document.
    carry : float, optional
        The share of the context that is retained across a boundary: none by default.
    phrases : bool, optional
        Find set phrases and join them, as new_york and rule_of_law.
    phrase_list : path or list of str, optional
        Phrases of your own to join, before any are found.
    encoding : str, optional
        The files' encoding. By default it is detected.
    field : str, optional
        The column or JSON field that holds the text.
    plain : bool
        Read every file as running text, and leave markup in.
    threads : int, optional
        All cores by default. The result does not depend on it.
    memory : int or str, optional
        A budget, such as "4G". By default, most of what is free.
    tmp : path, optional
        The folder for what does not fit in the budget.
    progress : bool
        Show bars on a terminal.
    client : distributed.Client, optional
        Tokenize, count and factorise on this Dask cluster.
    callback : callable, optional
        For "ptcm", a function that is called with the model during training.
    callback_every : int
        The tokens between two such calls.
    keep_counts : bool, optional
        Keep the full counts, for exact updates, `merge` and `derive`. The text can be rebuilt from them.
        By default a model has only the pairs of words that co-occurred at least `min_count` times.
    output : path, optional
        Save the model to this folder, and keep checkpoints beside it until then.
    slim : bool
        Save only what neighbour queries need.
    force : bool
        Replace a model that is at `output`.
    resume : bool
        Continue from the checkpoints of a run that was stopped. It needs `output`, and files as the source.

    Examples
    --------
    >>> model = train(texts=["the cat sat", "the dog sat"], min_count=1)
    >>> model.most_similar("cat", topn=1)[0][0]
    'dog'
    """
    function = tokenizer if callable(tokenizer) else None
    asked = Settings.choose(
        method=method, preset=preset, rho=rho, word_rho=word_rho, tail=tail, phi=phi, phi_decay=phi_decay,
        dim=dim, spelling=spelling, keep=keep, start=start, min_count=min_count, max_vocab=max_vocab,
        stopwords=stopwords, vocabulary=vocabulary, tokenizer="callable" if function else tokenizer,
        keep_case=keep_case, stem=stem, boundary=boundary, carry=carry, phrases=phrases,
        phrase_list=phrase_list,
        keep_counts=keep_counts,
    )  # fmt: skip
    history = TrainingContext(hook=make_callback(callback, callback_every, function))
    destination = Destination.of(output, force, resume)
    if slim and destination is None:
        raise PtcmError("slim needs output, the folder to save to")
    with running(threads, memory, tmp, progress, client) as run:
        rules = rules_for(asked, function, run.progress)
        text = TextSource(source, texts, ReadingOptions(encoding, field, plain), run.progress)
        return Model(learn(text, rules, run, history, destination, slim), function)


def count(
    source: Source | None = None,
    *,
    texts: Texts | None = None,
    method: str | None = None,
    preset: str | None = None,
    rho: float | Sequence[float] | None = None,
    word_rho: str | Mapping[str, float] | None = None,
    tail: float | None = None,
    min_count: int | None = None,
    max_vocab: int | None = None,
    stopwords: str | Iterable[str] | None = None,
    vocabulary: PathLike | Iterable[str] | None = None,
    tokenizer: str | TokenizerFunction | None = None,
    keep_case: bool | None = None,
    stem: str | None = None,
    boundary: str | None = None,
    carry: float | None = None,
    phrases: bool | None = None,
    phrase_list: PathLike | Iterable[str] | None = None,
    encoding: str | None = None,
    field: str | None = None,
    plain: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    client: Cluster = None,
    progress: bool = True,
    output: PathLike | None = None,
    force: bool = False,
    resume: bool = False,
) -> Counts:
    """Tokenize and count, for `merge` and `derive`. The text can be rebuilt from counts.

    Parameters
    ----------
    source, texts, encoding, field, plain
        The text, as for `train`.
    method, preset
        The method or preset whose defaults apply, here and in `derive`.
    rho, word_rho, tail, carry, min_count, max_vocab, stopwords, vocabulary
        What is counted, as for `train`.
    tokenizer, keep_case, stem, boundary, phrases, phrase_list
        What a word is, as for `train`.
    threads, memory, tmp, client, progress
        How the work is done, as for `train`.
    output, force, resume
        Where to save them, as for `train`.

    Examples
    --------
    >>> count(texts=["the cat saw the dog"], min_count=2).words
    ['the']
    """
    function = tokenizer if callable(tokenizer) else None
    asked = Settings.choose(
        method=method, preset=preset, rho=rho, word_rho=word_rho, tail=tail, min_count=min_count,
        max_vocab=max_vocab, stopwords=stopwords, vocabulary=vocabulary, keep_case=keep_case, stem=stem,
        tokenizer="callable" if function else tokenizer, boundary=boundary, carry=carry, phrases=phrases,
        phrase_list=phrase_list,
        keep_counts=True,
    )  # fmt: skip
    destination = Destination.of(output, force, resume)
    with running(threads, memory, tmp, progress, client) as run:
        rules = rules_for(asked, function, run.progress)
        text = TextSource(source, texts, ReadingOptions(encoding, field, plain), run.progress)
        if destination is None:
            return Counts(count_corpus(read_corpus(text, rules, run), run))

        def make(checkpoints: Checkpoints) -> StoredData:
            return count_corpus(read_corpus(text, rules, run, checkpoints), run, checkpoints).stored()

        stored = destination.build("counts", run_fingerprint(text, rules), "", run, make)
        return Counts(CooccurrenceCounts.of(stored))


def _cooccurrences(counts: Counts | Model | PathLike) -> CooccurrenceCounts:
    return counts._cooccurrences if isinstance(counts, Counts | Model) else CooccurrenceCounts.read(counts)


def merge(
    counts: Iterable[Counts | Model | PathLike],
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    progress: bool = True,
) -> Counts:
    """Add up counts that were made with the same settings.

    Parameters
    ----------
    counts : list of Counts, Model or path
        The parts. A model must have been trained with `keep_counts`.
    threads, memory, tmp, progress
        As for `train`.

    Examples
    --------
    >>> merge([count(texts=[text], min_count=1) for text in ("a b", "b c")]).words
    ['b', 'a', 'c']
    """
    with running(threads, memory, tmp, progress) as run:
        parts = [counts] if isinstance(counts, str) else counts
        return Counts(merge_counts(list(map(_cooccurrences, parts)), run))


def derive(
    counts: Counts | Model | PathLike,
    *,
    method: str | None = None,
    preset: str | None = None,
    phi: float | str | None = None,
    dim: int | None = None,
    spelling: float | None = None,
    keep_counts: bool | None = None,
    tokenizer: TokenizerFunction | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    progress: bool = True,
) -> Model:
    """Make a "ptcm-mi" or "ptcm-a" model from counts, or from another model's, without the text.

    Parameters
    ----------
    counts : Counts, Model or path
        What was counted. A model must have been trained with `keep_counts`.
    method, preset, phi, dim, spelling
        As for `train`. By default, what was asked for when counting.
    keep_counts : bool, optional
        As for `train`.
    tokenizer : callable, optional
        The function that the text was tokenized with, if there was one.
    threads, memory, tmp, progress
        As for `train`.

    Examples
    --------
    >>> derive(count(texts=["the cat sat", "the dog sat"], min_count=1), dim=2).vectors.shape
    (4, 2)
    """
    changes = Settings.choose(
        method=method, preset=preset, phi=phi, dim=dim, spelling=spelling, keep_counts=keep_counts
    )
    with running(threads, memory, tmp, progress) as run:
        return Model(refit(_cooccurrences(counts), changes, run), tokenizer)


def load(path: PathLike, *, tokenizer: TokenizerFunction | None = None) -> Model:
    """Open a saved model. Its arrays are memory-mapped.

    Parameters
    ----------
    path : path
        A folder that `Model.save` or `ptcm train` wrote.
    tokenizer : callable, optional
        The function that the model was trained with, if there was one.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     train(texts=["the cat sat"], min_count=1).save(folder)
    ...     load(folder).words
    ['cat', 'sat', 'the']
    """
    state = open_state(folders.read(path, "model"))
    trained_with_function = state.corpus_info.settings.tokenizer == "callable"
    if tokenizer is not None and not (callable(tokenizer) and trained_with_function):
        problem = "tokenizer= is the function that a model was trained with, and this one had none"
        raise PtcmError(f"{path}: {problem}")
    return Model(state, tokenizer)
