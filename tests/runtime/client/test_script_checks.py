"""The check before a script runs: it finds typos, and lets every sound script through."""

import pytest
from pydantic import BaseModel
from pydantic_monty import Monty

from skillgen_runtime import load
from skillgen_runtime.client.scripts.checking import check_script
from skillgen_runtime.client.scripts.idioms import respell
from skillgen_runtime.client.scripts.names import ScriptNames
from skillgen_runtime.common.errors import Refusal
from support import generate
from tracker_api import TRACKER

SOUND = r'''
len(all_items(list_issues, state="open"))
---
all_items("list_issues", state="closed")[0]["title"]
---
[i["number"] for i in all_items(list_issues) if i.get("assignees")]
---
get_issue(number=1)["author"]["login"].upper()
---
get_issue(number=1)["undeclared"]
---
(get_issue(number=1).get("parent") or {}).get("title", "none")
---
best = None
for issue in all_items(list_issues):
    if best is None or issue["comments"] > best["comments"]:
        best = issue
best["title"]
---
counts = {}
for issue in all_items(list_issues):
    login = issue["author"]["login"]
    counts[login] = counts.get(login, 0) + 1
max(counts, key=counts.get)
---
sorted(list_issues(), key=lambda i: (-i["comments"], i["title"]))[:3]
---
from collections import Counter
Counter(i["state"] for i in all_items(list_issues)).most_common(1)
---
import collections
groups = collections.defaultdict(list)
for i in list_issues():
    groups[i["title"].strip().lower()].append(i["number"])
dict(groups)
---
common = {"title": "a", "labels": [1]}
create_issue(**common)
---
create_issue(**dict(title="a"), priority=2)
---
create_issue(**{"title": "a"}, **{"priority": 1})
---
base = {"title": "a"}
create_issue(**{**base, "priority": 3})
---
def make(title, **more):
    return create_issue(title=title, **more)["number"]
[make("a"), make("b", priority=2)]
---
def every(skill, **arguments):
    return all_items(skill, **arguments)
len(every(list_issues, state="open"))
---
out = {"count": 0, "titles": [], "note": None}
out["count"] += 1
out["titles"].append(get_issue(number=1)["title"])
out
---
list_issues = [1, 2]
len(list_issues)
---
def get_issue(n):
    return n
get_issue(3)
---
def use(create_issue):
    return create_issue(1, 2)
use(max)
---
id, type, list = 1, "a", [2]
get_issue(number=id)
---
try:
    found = get_issue(number=404)
except Exception as error:
    found = str(error)
found
---
create_issue(title="a", milestone=None, priority=None)
---
create_issue(title="a", labels=(1, 2))
---
create_issue(title="a", labels=[i["number"] for i in list_issues()])
---
more = [2]
create_issue(title="a", labels=[1, *more])
---
who = "ann"
create_issue(title=f"For {who}", reporter={"name": who, "role": "staff"})
---
key = "name"
create_issue(title="a", reporter={key: "ann"})
---
create_issue(title="a" "b" + "c", priority=2.0)
---
for state in ("open", "closed"):
    print(state, len(all_items(list_issues, state=state)))
---
done = True
edit_issue(number=1, state="closed" if done else "open")
---
list_events(from_="monday")
---
list_events(**{"from": "monday"})
---
import base64
create_file(content=base64.b64encode("hi".encode()).decode())
---
from base64 import b64decode as decode
decode("aGk=").decode("utf-8")
---
import json, re
json.dumps(re.findall("\d+", get_issue(number=1)["title"], re.IGNORECASE))
---
from datetime import datetime, timedelta, timezone
list_issues(before=(datetime(2026, 1, 9, tzinfo=timezone.utc) - timedelta(days=7)).isoformat())
---
import datetime as dt
dt.datetime.fromisoformat("2026-01-01T00:00:00+00:00").year
---
list_issues(before="2026-01-01T00:00:00Z", page=2, limit=5)
---
import math, statistics
math.ceil(statistics.mean(i["comments"] for i in list_issues()))
---
from itertools import groupby
[(k, len(list(g))) for k, g in groupby(list_issues(), key=lambda i: i["state"])]
---
issue = get_issue(number=1)
f"#{issue["number"]}: {issue["title"]:>10} it's {{ok}}"
---
f"Titles:\n{'\n'.join(i['title'] for i in list_issues())}"  # it's "fine"
---
if (n := len(list_issues())) > 0:
    print(n)
n
---
[last := i["number"] for i in list_issues()]
last
---
total = 0
def add(n):
    global total, seen
    total += n
    seen = True
add(1)
total, seen
---
def outer():
    n = 0
    def inner():
        nonlocal n
        n += 1
    inner()
    return n
outer()
---
def first():
    return second() + LIMIT
def second():
    return 1
LIMIT = 2
first()
---
def titles(issues: list[Issue], n: int = 2) -> List[str]:
    return [i["title"] for i in issues][:n]
found: Optional[list] = titles(list_issues())
found
---
from __future__ import annotations
from typing import Any
seen: dict[str, Any] = {}
seen
---
first, *rest = list_issues()
for n, (a, b) in enumerate(zip([first], [first]), start=1):
    print(n, a["title"], b["title"], sep="|")
---
page, found = 1, []
while page < 3:
    found.extend(list_issues(page=page))
    page += 1
else:
    print("all")
---
next((i for i in list_issues() if i["title"] == "x"), None)
---
match get_issue(number=1):
    case {"state": "open", "title": title, **others}:
        said = title, len(others)
    case [one, *more] as whole:
        said = one, more, whole
said
---
from dataclasses import dataclass
@dataclass
class Row:
    title: str
row = get_issue(number=1)
row = Row(row["title"])
row.title
---
class Tally:
    start = 1
    def __init__(self):
        self.n = Tally.start
[issue.n for issue in [Tally()]] + [issue["number"] for issue in list_issues()]
---
try:
    import yaml
except ImportError:
    yaml = None
yaml
---
import functools
functools.partial(create_issue, priority=1)(title="a")
---
actions = {"get": get_issue, "drop": delete_issue}
actions["get"](number=1)
---
def main():
    assert list_issues(), "none"
    return {k: v for k, v in get_issue(number=1).items() if isinstance(v, (int, str))}
if __name__ == "__main__":
    print(main())
---
import asyncio
async def main():
    return get_issue(number=1)
await main()
---
编号 = 1
"%s: %d" % (get_issue(number=编号)["title"], 编号)
---
json = get_issue(number=1)
json.get("title"), list(json.keys())
---
create_issue(title="""Two
lines""", milestone=-1)
---
# nothing but a comment
---
import datetime as dt
from datetime import datetime
assert datetime.utcnow().date() == dt.datetime.today().date() == dt.date.today()
assert datetime.utcfromtimestamp(0) == datetime(1970, 1, 1)
next(dt.datetime.now(dt.UTC) for _ in "a").isoformat()
---
def title(number):
    return get_issue(number=number)["title"]
titles = {number: title(number) for number in (1, 2)}
sorted(titles, key=lambda title: titles[title]), list(map(len, list_issues()))
---
class Tally:
    def bump(self):
        return 1
Tally().bump()
---
import hashlib
hashlib.sha256(b"a").hexdigest()
'''.strip().split("\n---\n")

FAULTY = [
    ('create_issue(titel="b")', "no argument 'titel'. Did you mean title?"),
    ("create_issue(priority=1)", "title is required"),
    ('make_issue(title="b")', "Did you mean"),
    ("create_issue(title=", "SyntaxError"),
    ('create_issue("b")', "by its name"),
    ("create_issue(title=5)", "title must be of type string"),
    ("create_issue(title=None)", "title is required"),
    ('create_issue(title="b", priority=-1)', "priority must be"),
    ('create_issue(title=str(1), labels=[len(""), "bug"])', "labels[1] must be of type integer"),
    ('create_issue(title="b", reporter={"role": str(1)})', "reporter.name is required"),
    ('create_issue(title="b", reporter={"name": str(1), "role": "staf"})', "Did you mean staff?"),
    ('create_issue(**{"title": "b", "label": []})', "Did you mean labels?"),
    ('create_issue(**dict(), priority="high")', "priority must be of type integer"),
    ('all_items(list_issues, state="opened")', "must be one of"),
    ('all_items("list_issues", stat="open")', "Did you mean state"),
    ('all_items("list_isues")', "Did you mean list_issues"),
    ("all_items(list_events)", "from_ is required"),
    ("all_items(list_issues())", "all_items(list_issues, name=value)"),
    ('all_items(create_issue, title="b")', "changes data"),
    ('list_issues(before="yesterday")', "valid date-time"),
    ('list_events(from_="a", **{"from": "b"})', "given twice"),
    ("def later(): return get_issue(id=1)", "no argument 'id'"),
    ("total = 1; totl + 1", "Did you mean total?"),
    ("[row for row in []]; row", "no skill or name 'row'"),
    ('create_issue(title="b", milestone=null)', "no skill or name 'null'"),
    ("import requests", "no module requests"),
    ("from json import loadz", "json has no loadz"),
    ("import re; re.find('a', 'b')", "re has no find"),
    ("statistics.mean([1])", "Add `import statistics`"),
    ("datetime.now()", "datetime has no now"),
    ("def rows(): yield 1", "does not support yield"),
    ("any(delete_issue(number=n) for n in (1, 2))", "Use a loop"),
    ("class Stop(Exception): pass", "Raise ValueError"),
    ("sorted([1], key=lambda n: get_issue(number=n)['title'])", "cannot be called inside sorted"),
    ("[1].sort(key=lambda n: len(all_items(list_issues)))", "cannot be called inside sort"),
    ("one = lambda n: get_issue(number=n); two = lambda n: one(n); list(map(two, [1]))", "inside map"),
    ("list(filter(is_open, [1]))\ndef is_open(n):\n    return get_issue(number=n)", "inside filter"),
    ("rows = []; rows.apend(1)", "no method apend. Did you mean append"),
    ("from datetime import date; date.today().isocalendar()", "no method isocalendar"),
    ("break", "outside loop"),
    ("await get_issue(number=1)", "Leave out await"),
    ("open('notes.txt')", "no files"),
    ("[i.number for i in all_items(list_issues)]", 'Write ["number"]'),
    ("""print(f"{get_issue(number=1)["title"]}"); get_issue()""", "number is required"),
]


@pytest.fixture(scope="module")
def tracker(tmp_path_factory):
    return generate(TRACKER, tmp_path_factory.mktemp("tracker"), name="tracker")


@pytest.fixture(scope="module")
def names(tracker):
    with load(tracker) as skills:
        yield ScriptNames(skills.dispatcher.stable.registry)


@pytest.fixture(scope="module")
def pool():
    with Monty() as pool:
        yield pool


def refusal(code, names, pool, **options):
    with pytest.raises(Refusal) as raised:
        check_script(code, names, pool.checkout, **options)
    return raised.value


def stand_ins(names):
    """Functions that validate their arguments as a call does, so that running a script shows that it is sound."""
    issue = {"number": 1, "title": "A 1", "state": "open", "comments": 2, "author": {"login": "a"}, "undeclared": 1}

    def stand_in(skill):
        def call(**keywords):
            names.registry.spec(skill).admit(names.arguments(skill, keywords))
            return [issue] if skill.startswith("list") else issue

        return call

    return {name: stand_in(skill) for name, skill in names.skills.items()} | {"all_items": lambda *_, **__: [issue]}


@pytest.mark.parametrize("code", SOUND, ids=range(len(SOUND)))
def test_a_sound_script_passes(code, names, pool):
    check_script(code, names, pool.checkout)
    with pool.checkout() as session:
        session.feed_run(respell(code), external_lookup=stand_ins(names))


@pytest.mark.parametrize(("line", "words"), FAULTY)
def test_a_fault_is_named_with_its_line(line, words, names, pool):
    found = refusal(f'create_issue(title="a")\n{line}', names, pool)
    assert found.code == "INVALID_SCRIPT"
    assert found.hint.startswith("Line 2: ")
    assert words in found.hint


@pytest.mark.parametrize(
    "expression",
    [
        '"é", max(counts, key=counts.get), sorted(counts, key=str.lower)',
        'list(map(str.upper, counts)), list(map("-".join, [counts])), list(filter(str.islower, counts))',
        "next(name for name in counts), next((name for name in counts if not name), 0)",
        "next(next(b for b in a) for a in map(str.upper, counts))",
        "min(\r\n  counts,\r\n  key=counts\r\n.get), next(iter(counts))",
        'f"{max(counts, key=counts.get)}", f"""\n{1}\n{len(counts)}"""',
    ],
)
def test_an_idiom_that_the_sandbox_lacks_gives_what_python_gives(expression, pool):
    inputs = {"counts": {"a": 2, "B": 3, "c": 1}}
    with pool.checkout() as session:
        assert session.feed_run(respell(expression), inputs=inputs) == eval(expression, inputs)
    assert respell(expression).count("\n") == expression.count("\n")


def test_several_faults_come_together_with_the_signature(names, pool):
    assert refusal("get_issue()\r\n\r\nget_issue(number='1')", names, pool).hint.splitlines() == [
        "Line 1: In get_issue, number is required.",
        "Line 3: In get_issue, number must be of type integer.",
        "get_issue(number:int (Get it from list_issues))",
    ]


@pytest.mark.parametrize("code", ['create_issue(title="a")', "drop = delete_issue"])
def test_a_script_that_may_only_read_names_no_write(code, names, pool):
    check_script("create_issue = get_issue(number=1)", names, pool.checkout, read_only=True)
    assert refusal(code, names, pool, read_only=True).code == "FORBIDDEN"


def test_a_skill_that_is_not_offered_is_unknown(names, pool):
    found = refusal("delete_issue(number=1)", ScriptNames(names.registry, ["get_issue"]), pool)
    assert found.hint == "Line 1: There is no skill or name 'delete_issue'. Did you mean get_issue?"


class Odd(BaseModel):
    value: int = 0


def test_names_that_clash_get_a_spelling_of_their_own(tracker, tmp_path, pool):
    with load(tracker, generate(TRACKER, tmp_path, name="other")) as skills:
        for name in ("filter", "all_items"):
            skills.register(lambda given: given, name=name, description="Odd.", input_model=Odd, output_model=Odd)
        names = ScriptNames(skills.dispatcher.stable.registry)
        functions = [names.function(skill) for skill in ("other.get_issue", "filter", "all_items")]
        assert functions == ["other__get_issue", "filter_", "all_items_"]
        check_script("filter_(value=1), filter(None, [other__get_issue(number=1)])", names, pool.checkout)
        assert "other__get_issue" in refusal("get_issue(number=1)", names, pool).hint


def test_none_is_left_out_unless_the_skill_takes_it(names):
    given = {"title": "a", "priority": None, "milestone": None}
    assert names.arguments("create_issue", given) == {"title": "a", "milestone": None}
