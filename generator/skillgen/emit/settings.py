"""The settings that a package's README lists, and the credential that it leads with."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.emit.literals import code_span, markdown
from skillgen.plan.model import Plan, SkillPlan
from skillgen_runtime.contract import Scheme
from skillgen_runtime.language import env_name

_CREDENTIAL_MEANINGS = {
    "header": "The whole value of the {} header.",
    "query": "The {} query parameter.",
    "cookie": "The {} cookie.",
    "parameter": "The {} parameter or body field, wherever an operation takes it as its credential.",
    "basic": "`user:password`.",
    "digest": "`user:password`.",
    "token": "A ready token.",
}
_AWS_MEANINGS = {
    "access_key_id": "Instead of a ready header: the access key that signs each request. Needs the `aws` extra.",
    "secret_access_key": "That key's secret.",
    "session_token": "For a temporary key.",
    "region": "Default: the region in the API's address.",
    "service": "The name to sign for. Default: the one in the document or the API's address.",
}
_KINDS_BY_PREFERENCE = ("token", "header", "basic", "digest", "query", "cookie", "parameter")
_SIGNS_IN = re.compile(r"(?i)auth|token|key|secret")


class Setting(NamedTuple):
    """An environment variable, the argument of `load` that outranks it, and its meaning in Markdown."""

    variable: str
    option: str
    meaning: str


class ReadmeSettings(NamedTuple):
    """`sign_in` is the credential to set, which may have several parts. `others` are the alternatives to it.

    `also_needed` has the variables of each further credential, with the skills that need it in place of `sign_in`.
    """

    sign_in: list[Setting]
    address: list[Setting]
    others: list[Setting]
    also_needed: dict[tuple[str, ...], list[str]]


def settings_of(plan: Plan) -> ReadmeSettings:
    ranked, sign_in, others = _ranked_alternatives(plan), [], []
    leading = ranked[0] if ranked else ()
    for name, scheme in plan.schemes.items():
        option = f"credentials[{name!r}]"
        is_fallback = name == plan.fallback_scheme
        note = "For where the document's own schemes fall short." if is_fallback else markdown(scheme.note)
        meaning = f"{_CREDENTIAL_MEANINGS[scheme.kind].format(code_span(scheme.name))} {note}".strip()
        if name in leading:
            sign_in.append(Setting(scheme.env, option, meaning))
        else:
            others.append(Setting(scheme.env, option, meaning))
        for key, text in _detail_meanings(scheme).items():
            others.append(Setting(env_name(scheme.env, key), f"{option}[{key!r}]", text))
    return ReadmeSettings(sign_in, list(_address_settings(plan)), others, _also_needed(plan, ranked))


def _also_needed(plan: Plan, ranked: list[tuple[str, ...]]) -> dict[tuple[str, ...], list[str]]:
    needed = defaultdict(list)
    for skill in plan.skills:
        accepted = _alternatives(skill)
        is_optional = not all(skill.auth or ())
        if accepted and not is_optional and not any(set(names) <= set(ranked[0]) for names in accepted):
            best = min(accepted, key=ranked.index)
            needed[tuple(plan.schemes[name].env for name in best)].append(skill.name)
    return needed


def _alternatives(skill: SkillPlan) -> set[tuple[str, ...]]:
    declared = {tuple(sorted(option)) for option in skill.auth or () if option}
    return declared or {(field["name"],) for field in skill.policy.credentials}


def _ranked_alternatives(plan: Plan) -> list[tuple[str, ...]]:
    """First the one that most skills accept. Of equals, a token in a header comes before a password or a query."""
    counts = Counter(names for skill in plan.skills for names in _alternatives(skill))

    def rank(names: tuple[str, ...]) -> tuple[object, ...]:
        schemes = [plan.schemes[name] for name in names]
        # Sudo and one-time codes are often declared as alternatives, though they sign nobody in.
        signs_in = any(one.kind in ("token", "basic", "digest") or _SIGNS_IN.search(one.name) for one in schemes)
        kind = max(_KINDS_BY_PREFERENCE.index(one.kind) for one in schemes)
        return -counts[names], not signs_in, len(names), kind, names

    return sorted(counts, key=rank)


def _address_settings(plan: Plan) -> Iterator[Setting]:
    url = plan.server.url if plan.server else ""
    default = f"Default: {code_span(url)}." if "://" in url else "Required: the document names no host."
    base_path = f" End it with {code_span(url)}." if url.startswith("/") else ""
    yield Setting(env_name(plan.env_prefix, "BASE_URL"), "base_url", f"The API's address. {default}{base_path}")
    for name, value in server_variables(plan).items():
        meaning = f"Default: {code_span(value)}." if value else "It has no default."
        yield Setting(env_name(plan.env_prefix, "SERVER", name), f"server_variables[{name!r}]", meaning)


def server_variables(plan: Plan) -> dict[str, str]:
    """Each placeholder in a server's URL, with its default. A document may leave one undeclared."""
    servers = filter(None, (plan.server, *(skill.server for skill in plan.skills)))
    return {name: found.variables.get(name, "") for found in servers for name in re.findall(r"\{([^{}]+)\}", found.url)}


def _detail_meanings(scheme: Scheme) -> dict[str, str]:
    """The parts of a credential from which a token or a signature is made."""
    if scheme.aws:
        return _AWS_MEANINGS
    if not scheme.oauth:
        return {}
    urls = " or, for a refresh token, ".join(code_span(url) for url in (scheme.token_url, scheme.refresh_url) if url)
    return {
        "client_id": "The client that fetches tokens.",
        "client_secret": "That client's secret, if it has one.",
        "refresh_token": "Gets a new token whenever one expires.",
        "token_url": f"Default: {urls}." if urls else "Where tokens are fetched. It has no default.",
        "scope": "Default: the scopes that each operation declares, or all of a refresh token's.",
        "audience": "Sent to a token server that asks for it.",
        "resource": "Sent to a token server that asks for it. Separate several with spaces.",
    }
