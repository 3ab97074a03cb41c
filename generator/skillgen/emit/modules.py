"""Which module each shared class lives in: one per schema, except that schemas in a cycle share one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from skillgen.emit.shapes import Shape
from skillgen.plan.names import is_reserved


def module_of_each(classes: Mapping[str, Shape]) -> dict[str, str]:
    needs: dict[str, list[str]] = {shape.owner: [] for shape in classes.values()}
    users = defaultdict(list)
    for shape in classes.values():
        for owner in (classes[name].owner for name in shape.uses if name in classes):
            needs[shape.owner].append(owner)
            users[owner].append(shape.owner)
    # Kosaraju's algorithm: the second walk, against the edges, stays inside one cycle at a time.
    module: dict[str, str] = {}
    seen: set[str] = set()
    for owner in reversed(finishing_order(needs, needs, set())):
        cycle = finishing_order([owner], users, seen)
        module |= dict.fromkeys(cycle, _module_name(min(cycle, default="")))
    return {name: module[shape.owner] for name, shape in classes.items()}


def finishing_order(roots: Iterable[str], edges: Mapping[str, Iterable[str]], seen: set[str]) -> list[str]:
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
