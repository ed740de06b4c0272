"""A list of words for users, who may sort or change it without harm to its owner."""

from collections.abc import Callable

from ptcm_scale.corpora import Vocabulary


class _Copy(list[str]):
    changed = False

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return list, (self[:],)


def _noticing(name: str) -> Callable[..., object]:
    def change(self: _Copy, *arguments: object, **options: object) -> object:
        self.changed = True
        return getattr(list, name)(self, *arguments, **options)

    return change


for _name in ("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"):
    setattr(_Copy, _name, _noticing(_name))
for _name in ("__delitem__", "__iadd__", "__imul__", "__setitem__"):
    setattr(_Copy, _name, _noticing(_name))


class Lent:
    """Gives the same copy until someone changes it. A new one each time would make `model.words[i]` slow."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._copy = vocabulary, _Copy()

    def get(self) -> list[str]:
        if self._copy.changed or not self._copy:
            self._copy = _Copy(self._vocabulary.words)
        return self._copy
