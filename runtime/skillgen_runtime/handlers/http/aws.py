"""AWS Signature Version 4. botocore is given the keys and only computes: it is never asked to find any."""

import logging
import re
from collections.abc import Mapping
from contextvars import ContextVar
from urllib.parse import parse_qsl, quote, unquote

import httpx2

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.extras import needs
from skillgen_runtime.common.media import fits_header
from skillgen_runtime.contract import Scheme
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.language import env_name

_REGION = r"(?:^|[.-])([a-z]{2,4}(?:-gov|-iso[a-z]?)?-(?:north|south|east|west|central)[a-z]*-\d+)(?=\.|$)"
_AWS_HOST = r"(.+)\.(?:amazonaws\.com(?:\.cn)?|aws\.amazon\.com|api\.aws|on\.aws)"
_NOT_SERVICES = ("dualstack", "vpce", "api", "us-gov")
_SIGNING_NAMES = {"lambda-url": "lambda", "appsync-api": "appsync"}
# Documents list these as parameters, so an argument may have set them.
_OWN_HEADERS = ("algorithm", "content-sha256", "credential", "date", "signature", "signedheaders")

_is_signing = ContextVar("is_signing", default=False)
logging.getLogger("botocore.auth").addFilter(lambda _: not _is_signing.get())  # it logs the session token


def sign_for_aws(request: httpx2.Request, scheme: Scheme, keys: Mapping[str, str], settings: Settings) -> None:
    """Adds the signature's headers to a request that is otherwise complete."""
    try:
        with needs("aws"):
            from botocore.auth import S3SigV4Auth, SigV4Auth  # type: ignore[import-untyped]
            from botocore.awsrequest import AWSRequest  # type: ignore[import-untyped]
            from botocore.credentials import Credentials  # type: ignore[import-untyped]
    except ModuleNotFoundError as error:
        raise Refusal("NOT_CONFIGURED", f"The request cannot be signed, so nothing was sent. {error}") from None
    region, service = _scope(request.url.host, scheme, keys, settings)
    for key in ("access_key_id", "secret_access_key"):
        if not keys.get(key):
            raise Refusal("NOT_CONFIGURED", f"The AWS credential has no {key}. Set {env_name(scheme.env, key)}.")
    if not all(map(fits_header, (*keys.values(), region, service))):
        raise Refusal("NOT_CONFIGURED", "The AWS credential has a stray space or control character.")
    if request.url.port is None and re.fullmatch(_AWS_HOST, request.url.host):
        request.url = request.url.copy_with(scheme="https")  # AWS's documents list plain HTTP first
    for name in _OWN_HEADERS:
        request.headers.pop(f"x-amz-{name}", None)
    path, _, query = request.url.raw_path.decode().partition("?")
    is_s3 = service in ("s3", "s3-outposts", "s3-object-lambda")
    unsigned = AWSRequest(
        request.method,
        f"{request.url.scheme}://{request.url.netloc.decode()}{quote(unquote(path)) if is_s3 else path}",
        headers={name: value for name, value in request.headers.items() if re.match("host$|content-type|x-amz", name)},
        data=request.content,
        params=parse_qsl(query, keep_blank_values=True),
    )
    credentials = Credentials(keys["access_key_id"], keys["secret_access_key"], keys.get("session_token"))
    before = _is_signing.set(True)
    try:
        (S3SigV4Auth if is_s3 else SigV4Auth)(credentials, service, region).add_auth(unsigned)
    finally:
        _is_signing.reset(before)
    for name in ("Authorization", "X-Amz-Date", "X-Amz-Security-Token", "X-Amz-Content-SHA256"):
        if name in unsigned.headers:
            request.headers[name] = unsigned.headers[name]


def _scope(host: str, scheme: Scheme, keys: Mapping[str, str], settings: Settings) -> tuple[str, str]:
    """The region and service: as set, or else from the host that is called, or else from the document."""

    def setting(key: str) -> str | None:
        return keys.get(key) or settings.environ.get(env_name(scheme.env, key))

    called_region, called_service = read_host(host)
    own_region, own_service = read_host(_document_host(settings))
    region = setting("region") or called_region or own_region
    if not region and not (called_service or own_service):
        raise Refusal("NOT_CONFIGURED", f"The AWS region is not known. Set {env_name(scheme.env, 'region')}.")
    service = setting("service") or scheme.aws_service or own_service or called_service
    # A global service signs in us-east-1, and an API under a domain of its own is behind API Gateway.
    return region or "us-east-1", service or "execute-api"


def _document_host(settings: Settings) -> str:
    try:
        url = settings.expand(settings.api.server) if settings.api.server else ""
    except Refusal:  # a variable has no value, since a base URL is used in its place
        return ""
    found = re.match(r"\w+://([^/:]+)", url)
    return found[1].lower() if found else ""


def read_host(host: str) -> tuple[str | None, str | None]:
    """The region and the service that an AWS host names."""
    if not (found := re.fullmatch(_AWS_HOST, host)):
        return None, None
    regions = re.findall(_REGION, found[1])
    labels = [label for label in re.sub(_REGION, "", found[1]).split(".") if label not in _NOT_SERVICES]
    service = labels[-1].removesuffix("-fips") if labels else ""
    region = regions[-1] if regions else "us-gov-west-1" if found[1].endswith(".us-gov") else None
    return region, _SIGNING_NAMES.get(service, service) or None
