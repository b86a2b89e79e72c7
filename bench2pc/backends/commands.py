"""Commands with placeholders. Each word stays one argument, and no shell sees it."""

import string
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

# Each of these must be a whole word, and stands for any number of words.
LIST_PLACEHOLDERS = ("enclave_host_options", "enclave_party_options")

Command = tuple[str, ...]


def placeholders(command: Sequence[str]) -> Iterator[str]:
    for word in command:
        try:
            fields = list(string.Formatter().parse(word))
        except ValueError:
            raise ValueError(f"the braces in {word!r} do not pair up; write {{{{ or }}}} for a literal one") from None
        for _, name, spec, conversion in fields:
            if name is not None:
                yield name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")


def check_placeholders(command: Command, known: set[str]) -> None:
    if unknown := set(placeholders(command)) - known:
        raise ValueError(
            f"{{{min(unknown)}}} is not a placeholder here; there are {', '.join(sorted(known))}. "
            "Write {{ or }} for a literal brace"
        )


def fill(command: Command, values: Mapping[str, Any]) -> Command:
    lists = {f"{{{name}}}": name for name in LIST_PLACEHOLDERS}
    return tuple(
        part for word in command for part in (values[lists[word]] if word in lists else [word.format_map(values)])
    )
