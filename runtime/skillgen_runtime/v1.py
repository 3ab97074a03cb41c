"""Version 1 of the declarations that generated code imports. Packages in use depend on it, so it only grows."""

from skillgen_runtime.client.load import load
from skillgen_runtime.common.jsonio import read_beside
from skillgen_runtime.contract.api import Api, Scheme, Server
from skillgen_runtime.contract.models import AnyReply, Download, FileContent, InputModel, LazyModel, Model, TextReply
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.spec import Example, Security, SkillSpec
from skillgen_runtime.contract.wire import Arg, Body, Failure, Part, Xml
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
