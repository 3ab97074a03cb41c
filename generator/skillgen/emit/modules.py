"""Which module each shared class lives in: one per schema, except that schemas in a cycle share one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from skillgen.emit.model_classes import ModelClass
from skillgen.support.module_names import is_reserved


def module_of_each(classes: Mapping[str, ModelClass]) -> dict[str, str]:
    needs: dict[str, list[str]] = {model.owner: [] for model in classes.values()}
    users = defaultdict(list)
    for model in classes.values():
        for owner in (classes[name].owner for name in model.uses if name in classes):
            needs[model.owner].append(owner)
            users[owner].append(model.owner)
    # Kosaraju's algorithm: the second walk, against the edges, stays inside one cycle at a time.
    module: dict[str, str] = {}
    seen: set[str] = set()
    for owner in reversed(postorder(needs, needs, set())):
        cycle = postorder([owner], users, seen)
        module |= dict.fromkeys(cycle, _module_name(min(cycle, default="")))
    return {name: module[model.owner] for name, model in classes.items()}


def postorder(roots: Iterable[str], edges: Mapping[str, Iterable[str]], seen: set[str]) -> list[str]:
    """Depth first and without recursion: each node comes after those that it leads to."""
    order = []
    stack = [("", iter(roots))]
    while stack:
        node = next(stack[-1][1], None)
        if node is None:
            order.append(stack.pop()[0])
        elif node not in seen:
            seen.add(node)
            stack.append((node, iter(edges.get(node, ()))))
    return order[:-1]


def _module_name(class_name: str) -> str:
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", class_name).lower()
    return f"{name}_" if is_reserved(name) else name
