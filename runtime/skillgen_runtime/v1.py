"""Version 1 of the declarations that generated code imports. Packages in use depend on it, so it only grows."""

from skillgen_runtime._api import Api, Scheme, Server
from skillgen_runtime._http.endpoint import Endpoint
from skillgen_runtime._http.parts import Arg, Body, Failure, Part, Xml
from skillgen_runtime._json import read_beside
from skillgen_runtime._loading import load
from skillgen_runtime._models import AnyReply, Download, FileContent, InputModel, LazyModel, Model, TextReply
from skillgen_runtime._policy import CallPolicy
from skillgen_runtime._result import Result
from skillgen_runtime._spec import Example, Security, SkillSpec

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
