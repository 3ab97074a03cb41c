"""The API's names as a typed client spells them. The generator writes them into its stub, and the client reads them."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Collection

ALL_ITEMS = "all_items"  # the one function of a script that is no skill
_CLIENT_MEMBERS = ("close", "skills", "with_options")


def methods_of(skills: Collection[str]) -> dict[str, str]:
    """Maps the name of each method to its skill."""
    return _identifiers(skills, _CLIENT_MEMBERS)


def functions_of(skills: Collection[str]) -> dict[str, str]:
    """Maps the name of each function in a script to its skill. A package's name is joined on by two underscores."""
    joined = {name if name.replace(".", "__") in skills else name.replace(".", "__"): name for name in skills}
    reserved = {*dir(builtins), ALL_ITEMS}
    return {function: joined[name] for function, name in _identifiers(joined, reserved).items()}


def keywords_of(arguments: Collection[str]) -> dict[str, str]:
    """Maps each keyword to its argument."""
    return _identifiers(arguments, ())


def _identifiers(names: Collection[str], reserved: Collection[str]) -> dict[str, str]:
    """A name stays if it can. In any other, marks become underscores, and it gains more until it is free."""

    def is_usable(name: str) -> bool:
        # Python normalises identifiers, and within a class it rewrites those that begin with two underscores.
        is_kept = unicodedata.normalize("NFKC", name) == name and not name.startswith("__")
        return name.isidentifier() and is_kept and not keyword.iskeyword(name) and name not in reserved

    found = {name: name for name in names if is_usable(name)}
    for name in sorted(set(names) - found.keys()):
        spelling = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        spelling = spelling if spelling[:1].isalpha() else f"field_{spelling}"
        while not is_usable(spelling) or spelling in found:
            spelling += "_"
        found[spelling] = name
    return found
