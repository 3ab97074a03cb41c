"""Version 1 of the declarations that generated code imports. Packages in use depend on it, so it only grows."""

from skillgen_runtime.client.load import load
from skillgen_runtime.common.jsonio import read_beside
from skillgen_runtime.contract import (
    Api,
    Arg,
    Body,
    CallPolicy,
    Example,
    Failure,
    Part,
    Result,
    Scheme,
    Security,
    Server,
    SkillSpec,
    Xml,
)
from skillgen_runtime.contract.models import AnyReply, Download, FileContent, InputModel, LazyModel, Model, TextReply
from skillgen_runtime.handlers.http.declaring import HttpApi
from skillgen_runtime.handlers.http.endpoint import Endpoint

__all__ = [
    "AnyReply",
    "Api",
    "Arg",
    "Body",
    "CallPolicy",
    "Download",
    "Endpoint",
    "Example",
    "Failure",
    "FileContent",
    "HttpApi",
    "InputModel",
    "LazyModel",
    "Model",
    "Part",
    "Result",
    "Scheme",
    "Security",
    "Server",
    "SkillSpec",
    "TextReply",
    "Xml",
    "load",
    "read_beside",
]
