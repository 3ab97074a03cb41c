"""The checks on one generated package."""

import base64
import json
import warnings
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import httpx2
import pytest

from skillgen_runtime.client.package import Package
from skillgen_runtime.client.skills import Skills
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.contract import Example, Result, SkillSpec
from skillgen_runtime.contract.document.reader import Json, Operation, Source, mapping
from skillgen_runtime.contract.models import Download, TextReply
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.transport.blocking import Transport
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.language.terms import fold, stem, words
from skillgen_runtime.routing.entries import SearchEntry, read_entries
from skillgen_runtime.routing.router import Router, open_embedder
from skillgen_runtime.schema import Definitions, from_text
from skillgen_runtime.schema.grounding import describe_argument_error
from skillgen_runtime.testing import properties, wire
from skillgen_runtime.testing.contract import OperationRules
from skillgen_runtime.testing.custom import check_custom
from skillgen_runtime.testing.evaluation import baseline
from skillgen_runtime.testing.evaluation.cases import EvalCase, read_cases
from skillgen_runtime.testing.exchange import Exchange
from skillgen_runtime.testing.live import LiveServer
from skillgen_runtime.testing.probes import Probes
from skillgen_runtime.testing.translation import SchemaTranslator
from skillgen_runtime.testing.verifying.verifier import LIVE_METHODS
from skillgen_runtime.testing.wording import WordingChecker

_STAND_IN = "https://api.invalid/base"
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
_BEST = 8  # how many skills a search gives
_REFUSED = ("INVALID_ARGUMENTS", "MISSING_ARGUMENT")


class Suite:
    """Each `check_` method fails its test when the skill falls short. Only `check_live` uses the network."""

    def __init__(self, folder: Path) -> None:
        self._package = Package(folder)
        self._answer: properties.Answer = httpx2.Response(204)
        self._sent: list[httpx2.Request] = []
        self._transport = Transport(transport=httpx2.MockTransport(self._respond), trust_env=False)
        self._bare_engine = Engine.bare(self._transport)
        self._servers: dict[str, LiveServer] = {}

    @classmethod
    @cache
    def shared(cls, folder: Path) -> "Suite":
        """One suite for all of a package's test files, so that its document is read once."""
        return cls(folder)

    def call(
        self,
        name: str,
        arguments: Json,
        reply: httpx2.Response,
        *,
        confirmed: bool = False,
        context: Json | None = None,
    ) -> Exchange:
        """Calls a skill on a stand-in for the API, which gives this reply."""
        self._answer, self._sent = reply, []
        result = self._skills(name, self._bare_engine).call(name, arguments, confirmed=confirmed, context=context)
        operation = self._operation(name)
        return Exchange(operation, operation.base_url() or _STAND_IN, self._sent, result)

    def assert_found(self, name: str, request: str, *, within: int | None = None) -> None:
        """Lexical search has the skill among its best. Without `within`, the request was never tried, so a miss is an
        expected failure as long as search knows the skill by one of the request's words."""
        best = self._lexical.verdict(request).recalled[: within or _BEST]
        if name in best:
            return
        problem = f"{jsonio.dumps(request)} finds {', '.join(best) or 'nothing'} before {name}."
        texts = [text for entry in self._entries if entry.name == name for text in (name, *entry.texts)]
        if not within and {*map(stem, words(request))} & {*map(stem, words(" ".join(texts)))}:
            pytest.xfail(problem)
        pytest.fail(problem, pytrace=False)

    def read_skills(self) -> Sequence[str | None]:
        """The cases of the live test. With no read skill there is None, since pytest passes a test with no case."""
        return self._reads or [None]

    def custom_skills(self) -> list[str]:
        return sorted([*self._package.custom, *self._package.broken])

    def check_custom(self, name: str) -> None:
        check_custom(self._package, name)

    def check_coverage(self, names: list[str]) -> None:
        assert sorted(names) == sorted(self._package.generated)
        assert {entry["operation"] for entry in self._package.generated.values()} == self._source.keys

    def check_examples(self, name: str) -> None:
        """Each example gives its envelope, and the catalog says what the module does."""
        spec, entry = self._package.spec(name), self._package.generated[name]
        assert isinstance(spec.handler, Endpoint)
        arguments = {key: arg for key, arg in spec.handler.arguments.items() if key not in spec.policy.pins}
        assert entry["arguments"] == {key: {"in": arg.location, "name": arg.name} for key, arg in arguments.items()}
        assert (spec.name, spec.description, spec.effect) == (entry["name"], entry["description"], entry["effect"])
        self._check_effect(name)
        assert len(spec.examples) >= 2
        for example in spec.examples:
            result = self._call(name, dict(example.arguments), _reply(spec, example))
            assert len(self._sent) == (example.http_status is not None), result.hint
            wanted = example.result
            assert (result.status, result.error_code, result.data) == (wanted.status, wanted.error_code, wanted.data)
            if result.status == "success" and result.data is not None and (example.http_status or 0) < 300:
                self._check_reply(name, example)
        if spec.examples[0].http_status:
            held = self._call(name, self._standard(name), confirmed=False).error_code == "CONFIRMATION_REQUIRED"
            assert held == (spec.effect == "destructive") == (not self._sent)

    def _check_effect(self, name: str) -> None:
        """The effect is the one that the manifest promises, and is below the method's only for a stated reason."""
        effect, method = self._package.spec(name).effect, self._operation(name).method
        given = self._manifest["skills"][self._package.generated[name]["operation"]]
        assert effect == given["effect"], "the effect is not the manifest's"
        if not given["effect_overridden"]:
            assert effect != "read" or method in (*_SAFE_METHODS, "POST"), f"only an override makes {method} a read"
            if (effect, method) == ("read", "POST"):
                module = self._package.folder / self._package.generated[name]["namespace"] / f"{name}.py"
                source = module.read_text(encoding="utf-8")
                assert 'effect="read",  # ' in source, "a POST that is a read must give its reason"
            assert effect == "destructive" or method != "DELETE", "only an override lets DELETE go unconfirmed"

    def _check_reply(self, name: str, example: Example) -> None:
        """The example's reply fits the document, and whatever null the document allows in it is no departure."""
        spec, data = self._package.spec(name), example.result.data
        spec.output_model.model_validate(data)
        schemas = self._operation(name).reply_schemas(example.http_status or 0)
        described = [raw for media, raw in schemas.items() if raw and (kind_of(media) == "json" or "*/*" in media)]
        if len(set(map(json.dumps, described))) != 1 or spec.output in (Download, TextReply):
            return
        fits = self._reply_probes.sampler.fits
        narrow, wide = (self._replies.read(described[0], wide=wide) for wide in (False, True))
        assert fits(wide, data), "the example's reply breaks the document"
        keys = self._replies.properties(described[0]) if isinstance(data, dict) else {}
        nulls = {key: None for key in keys if fits(narrow, data | {key: None})}
        for reply in (data, data | nulls) if nulls and fits(narrow, data | nulls) else (data,):
            result = self._call(name, dict(example.arguments), httpx2.Response(example.http_status or 0, json=reply))
            assert not [warning for warning in result.meta.warnings if "departs" in warning]
            spec.output_model.model_validate(reply)

    def check_request(self, name: str) -> None:
        """Method, server, path, parameters, body and credentials are where the document puts them."""
        operation, contract, standard = self._operation(name), self._contract(name), self._standard(name)
        assert contract.verdict(standard) is not False, "the document refuses the standard example"
        for arguments in (standard, *contract.full_calls(standard)):
            result = self._call(name, arguments)
            assert len(self._sent) == 1, result.hint
            wire.check_request(self._sent[0], operation, operation.base_url() or _STAND_IN, *contract.split(arguments))
        for option in operation.security:
            for number, key in enumerate(option):
                if _can_send(self._source.schemes.get(key)):
                    secret = f"user:secret-{number}"
                    if "x-amazon-apigateway-authtype" in self._source.schemes[key]:
                        secret = f"Signed {secret}"  # a whole header; a bare pair would be taken for an access key
                    self._call(name, standard, credentials={key: secret})
                    wire.check_credential(self._sent[0], self._source.schemes[key], secret)
        for name_on_wire in contract.credentials:
            self._call(name, standard, credentials={name_on_wire: "a-secret"})
            contract.check_credential(self._sent[0], name_on_wire, "a-secret")

    def check_arguments(self, name: str) -> None:
        """The skill accepts what the document accepts, and refuses the rest without sending anything."""
        contract, standard = self._contract(name), self._standard(name)
        validator = self._package.spec(name).validator
        refused = [standard | {"an_unknown_argument": 1}]
        # Only the skill's own schema can suggest a value that it allows and the document has never heard of.
        own = (
            standard | {key: value}
            for key, schema in validator.schema["properties"].items()
            for value in self._own_probes.around(schema)
        )
        for arguments in (*contract.variations(standard), *own):
            verdict = contract.verdict(arguments)
            if verdict is not None and validator.checker.is_valid(arguments) != verdict:
                pytest.fail(f"Only the document {'accepts' if verdict else 'refuses'} {jsonio.dumps(arguments)}")
            refused += [arguments] if verdict is False else []
        for arguments in (*refused[:3], refused[-1]):
            result = self._call(name, arguments)
            assert result.status == "failed" and result.error_code in _REFUSED and result.hint
            assert not self._sent

    def check_errors(self, name: str) -> None:
        """Each declared error gives the code that the manifest promises, and says rightly whether to try again."""
        reads, operation = self._package.spec(name).effect == "read", self._package.generated[name]["operation"]
        promised = self._manifest["skills"][operation]["error_codes"]
        declared = {key.replace("XX", "00") for key in self._operation(name).responses}
        statuses = {int(key) for key in (*declared, *promised) if key.isdigit() and 400 <= int(key) < 600}
        for status in sorted(statuses | {503}):
            result = self._call(name, self._standard(name), httpx2.Response(status, json={"message": "It went wrong."}))
            temporary = status == 429 or (reads and (status == 408 or (status >= 500 and status != 501)))
            assert result.status == ("retryable" if temporary else "failed"), status
            assert result.error_code and result.error_code == promised.get(str(status), result.error_code), status
            assert result.user_message and result.meta.http_status == status
        if not reads:
            self._check_once(name)

    def _check_once(self, name: str) -> None:
        """On the whole call path, a repeated write is sent once."""
        self._answer, self._sent = httpx2.Response(409), []
        skills = self._skills(name, Engine(transport=self._transport))
        for _ in range(2):
            skills.call(name, self._standard(name), confirmed=True, request_id="one", context=self._context(name))
        assert len(self._sent) == 1, "a repeated write is sent again"

    def check_input_model(self, name: str) -> None:
        spec = self._package.spec(name)
        spec.input_model.model_rebuild()
        fields = {field.alias or key: field.is_required() for key, field in spec.input_model.model_fields.items()}
        assert fields == {key: key in spec.input_schema.get("required", ()) for key in spec.input_schema["properties"]}
        calls = list(self._contract(name).variations(self._standard(name)))
        for arguments in filter(spec.validator.checker.is_valid, calls):
            properties.check_agreement(spec, arguments)
        properties.schema_and_input_agree(spec, calls)

    def check_any_reply(self, name: str) -> None:
        call = partial(self._call, name, self._standard(name))
        properties.any_reply_gives_an_envelope(self._package.spec(name), call)

    def check_routing(self) -> None:
        """The wording fits the document, the user's `within` cases hold, and routing is no worse than a baseline."""
        cases = read_cases(self._package)
        assert any(cases.values()), "the package has no eval case"
        entries = [entry for entry in self._entries if entry.name in self._package.generated]
        faults = [*WordingChecker(self._source, entries).faults(), *self._out_of_reach(cases["user"])]
        if faults:
            pytest.fail("\n".join(faults[:40]), pytrace=False)
        if rows := baseline.read_baseline(self._package):
            model = baseline.stored_model(self._package, rows)
            embedder, notes = open_embedder(model, download=False)
            for note in notes:
                warnings.warn(note, stacklevel=1)
            comparison = baseline.compare(self._package, rows, model, embedder)
            if comparison.regressions:
                pytest.fail("\n".join(map(str, (*comparison.regressions, *comparison.changes[:40]))), pytrace=False)

    def _out_of_reach(self, cases: Sequence[EvalCase]) -> Iterator[str]:
        for case in (case for case in cases if case.skill and case.within):
            if not {*case.right} & {*self._lexical.verdict(case.request).recalled[: case.within]}:
                yield f"{jsonio.dumps(case.request)} does not find {case.skill} among the best {case.within}."

    def drafted_requests(self) -> list[str]:
        return list(self._drafted)

    def check_drafted(self, request: str) -> None:
        """A model's test request is not in the index, its arguments are taken, and search still finds its skill."""
        case = self._drafted[request]
        name = str(case.skill)
        assert fold(request) not in map(fold, self._package.read("routing.json")["skills"][name]["paraphrases"])
        result = self._call(name, case.arguments)
        if not self._sent:  # a request may leave out a required value, but may give no wrong one
            validator = self._package.spec(name).validator
            assert result.error_code in _REFUSED, result.hint
            assert not [
                fault
                for key, value in case.arguments.items()
                if (fault := describe_argument_error(key, value, validator))
            ]
        if case.within:
            assert name in self._lexical.verdict(request).recalled[: case.within]

    def check_live(self, name: str | None, base_url: str) -> None:
        """Report what a real server does for a read skill. The first test calls them all, since they share ids."""
        if base_url not in self._servers:
            self._servers[base_url] = LiveServer(self._package, base_url)
        self._servers[base_url].check(name)

    def _call(
        self,
        name: str,
        arguments: Json,
        answer: properties.Answer | None = None,
        *,
        confirmed: bool = True,
        credentials: Json | None = None,
    ) -> Result:
        self._answer, self._sent = answer or httpx2.Response(204), []
        skills = self._skills(name, self._bare_engine, credentials)
        return skills.call(name, arguments, confirmed=confirmed, context=self._context(name))

    def _skills(self, name: str, engine: Engine, credentials: Json | None = None) -> Skills:
        base_url = None if self._operation(name).base_url() else _STAND_IN
        settings = Settings(
            api=self._package.api, base_url=base_url, credentials=credentials or {}, environ={}, is_mocked=True
        )
        return Skills({self._package: settings}, engine)

    def _context(self, name: str) -> Json:
        """A made-up value for each of the caller's that the skill is pinned to."""
        pins = [pin for pin in self._package.spec(name).policy.pins.values() if "context" in pin]
        samples = {pin["context"]: self._own_probes.samples(pin["schema"]) for pin in pins}
        return {key: next(one for one in values if one not in ("", None)) for key, values in samples.items()}

    def _respond(self, request: httpx2.Request) -> httpx2.Response:
        self._sent.append(request)
        if isinstance(self._answer, Exception):
            raise self._answer
        return self._answer

    def _standard(self, name: str) -> Json:
        example = self._package.spec(name).examples[0]
        if example.http_status is None:
            pytest.skip("No arguments are known that fit this operation's schema.")
        return dict(example.arguments)

    def _operation(self, name: str) -> Operation:
        return self._source.operation(self._package.generated[name]["operation"])

    def _contract(self, name: str) -> OperationRules:
        spec, context = self._package.spec(name), self._context(name)
        pinned = {
            key: pin["value"] if "value" in pin else from_text(context[pin["context"]], pin["schema"])
            for key, pin in spec.policy.pins.items()
        }
        return OperationRules(self._operation(name), spec, pinned, self._requests, self._request_probes)

    @cached_property
    def _drafted(self) -> dict[str, EvalCase]:
        return {case.request: case for case in read_cases(self._package)["drafted"] if case.skill}

    @cached_property
    def _reads(self) -> list[str]:
        reads = (name for name, entry in self._package.generated.items() if entry["effect"] == "read")
        return [name for name in reads if self._operation(name).method in LIVE_METHODS]

    @cached_property
    def _entries(self) -> list[SearchEntry]:
        return read_entries([self._package])

    @cached_property
    def _lexical(self) -> Router:
        return Router(self._entries, None, [], self._package.api.language)

    @cached_property
    def _source(self) -> Source:
        return Source(self._package.read("source.json"))

    @cached_property
    def _manifest(self) -> Json:
        return mapping(self._package.read("manifest.json"))

    @cached_property
    def _requests(self) -> SchemaTranslator:
        return SchemaTranslator(self._source, "readOnly")

    @cached_property
    def _replies(self) -> SchemaTranslator:
        return SchemaTranslator(self._source, "writeOnly")

    @cached_property
    def _request_probes(self) -> Probes:
        return Probes(self._requests.definitions)

    @cached_property
    def _own_probes(self) -> Probes:
        return Probes(Definitions(self._package.read("models/inputs.json")))

    @cached_property
    def _reply_probes(self) -> Probes:
        return Probes(self._replies.definitions)


def _reply(spec: SkillSpec, example: Example) -> httpx2.Response:
    """The API's answer that an example stands for."""
    status, data = example.http_status or 500, example.result.data
    if data is None:
        return httpx2.Response(status)
    if status >= 300:
        return httpx2.Response(status, headers={"Location": data["location"]})
    if spec.output is Download:
        content = base64.b64decode(data["base64"])
        return httpx2.Response(status, headers={"Content-Type": data["content_type"]}, content=content)
    return httpx2.Response(status, text=data) if spec.output is TextReply else httpx2.Response(status, json=data)


def _can_send(scheme: Any) -> bool:
    kind = mapping(scheme).get("type")
    if kind == "apiKey":
        return bool(scheme.get("name")) and (scheme.get("in") == "query" or " " not in str(scheme["name"]))
    return kind in ("http", "basic", "oauth2", "openIdConnect") and str(scheme.get("scheme")).lower() != "digest"
