"""The names that a generated module may import from `skillgen_runtime.v1`, which lies above the generator's stages."""

from skillgen_runtime.language.words import wordset

RUNTIME_NAMES = wordset(
    "AnyReply Api Arg Body CallPolicy Download Endpoint Example Failure FileContent InputModel LazyModel Model Part "
    "Result Scheme Security Server SkillSpec TextReply Xml HttpApi load read_beside "
    "OMITTED As DateLike DateTimeLike FileLike InBody InCookie InHeader InPath InQuery InQueryString "
    "JsonNumber SharedModel TypeAliasType UuidLike WholeBody With "
    "AsyncSkillClient ReplyModel SkillClient"
)
