"""What the fields that an operation takes and gives say of its effect. Each pattern matches a field's whole name."""

import re
from collections.abc import Iterable

from skillgen.spec.shape import OperationShape
from skillgen_runtime.language.words import wordset

_PAGING = re.compile(r"page( (size|token|number|index))?|per page|next token|max results|cursor|offset|pagination")
_CRITERIA = re.compile(r"filters?|(\w+ )?criteria|keywords?|where|search( \w+)?|sort( \w+)?")
_STATEMENT = re.compile(r"q|quer(y|ies)|(\w+ )?(sql|statement|command|script)s?")
_LEADS_ON = re.compile(r"total count|next( \w+)*|has more|cursor")
_RESULTS = re.compile(rf"(\w+ )?(results|hits|matches)|items|records|rows|{_LEADS_ON.pattern}")
_CONTENT = re.compile(
    r"(\w+ )?(texts?|inputs?|contents?|html|markdown|images?|photo|audio|file|string|sentences?|base64)( \w+)?|url"
)
_REFERENCE = re.compile(
    r"(?!(request|model|template|language|correlation|client|app) )(\w+ )*(ids?|arn|uuid|guid|paths?|dir|directory)"
)
_RECEIPT = re.compile(r"(?!(request|correlation|trace) )(\w+ )*(id|arn|token)|done|job|task|created( \w+)?")
_JOB = re.compile(r"(job|task|batch|operation) id")
_DESTINATION = re.compile(
    r"(\w+ )*(callback|webhook|destination|bucket|recipients?|folder|save|store|persist)( \w+)*|output config"
)
_ADDRESSEE = re.compile(r"(\w+ )?(e?mail|phone|mobile|channel)( \w+)?")
# These say who may do what, how something is paid for, or that something is to be deleted.
_RISKY = re.compile(
    r"((user|member|database|default) )?(roles|role ids?|permissions?|privileges|acls?|grants)"
    r"|(is )?(admin|superuser)|access (level|rights)|new password|(allowed|trusted) (ips?|ip \w+|users|groups)"
    r"|(credit )?card (number|token)|credit card( id)?|cvv|cvc|payment token|delete|purge|destroy"
)
_STANDING = re.compile(
    r"(\w+ )*(password|role|status|state|(de)?activ\w+|(en|dis)abled?|\w*locked|suspended|groups?|plan|owner"
    r"|staff|admin|banned|verified|scopes?|mfa|tier|quota|balance|credits?|bank|iban|account number)( \w+)?"
)
_DESCRIPTIVE = re.compile(
    r"(display|first|last|full|nick) ?name|identification|properties|traits|bio|avatar|locale|language|time ?zone"
)
_KEY = re.compile(r"(api|access|secret|private) key|(client|api|app|consumer) secret")
_AMOUNT = re.compile(r"(\w+ )?amount( \w+)?")
_PARTY = re.compile(
    r"(card|iban|payee|payer|beneficiary|recipient|creditor|debtor|wallet)( \w+)?|payment method|account number"
    r"|(from|to|source|destination|target|bank|merchant) (account|address)( \w+)?"
)
_ACKNOWLEDGEMENTS = wordset("status success ok code message msg error errors")


def is_search(shape: OperationShape) -> bool:
    """Whether it takes criteria or paging, and gives a list of results. A query may be a statement that writes."""
    if _echoes(shape) or _named(_DESTINATION, shape.body) or _named(_STATEMENT, shape.sent):
        return False
    asks = _named(_PAGING, shape.sent) or _named(_CRITERIA, shape.body)
    lists = shape.replies_with_list or _named(_RESULTS, shape.reply)
    return bool(asks and lists)


def is_paged_search(shape: OperationShape) -> bool:
    """Whether it takes both criteria and a page, and leads on to the next. A bulk change takes only criteria."""
    return bool(_named(_CRITERIA, shape.body) and _named(_PAGING, shape.sent) and _named(_LEADS_ON, shape.reply))


def starts_job(shape: OperationShape) -> bool:
    """Whether the reply is little more than the id of a job, which the caller did not send."""
    return len(shape.reply) <= 3 and bool(_named(_JOB, {*shape.reply} - {*shape.sent}))


def keeps_nothing(shape: OperationShape) -> bool:
    """Whether nothing suggests that a thing is stored, or that the result goes anywhere but to the caller."""
    return not (_named(_RECEIPT, shape.reply) or _named(_DESTINATION, shape.sent) or _echoes(shape))


def is_self_contained(shape: OperationShape) -> bool:
    """Whether it is sent what it works on, and no id of a stored thing, no money and nobody's address."""
    others = any(_named(pattern, shape.sent) for pattern in (_REFERENCE, _AMOUNT, _ADDRESSEE))
    return bool(shape.sent) and not others


def has_content(shape: OperationShape) -> bool:
    """Whether it takes or gives a text or a file."""
    return shape.replies_with_file or bool(_named(_CONTENT, shape.sent))


def answers(shape: OperationShape) -> bool:
    """Whether the reply holds more than word of success and what was sent."""
    news = {*shape.reply} - _ACKNOWLEDGEMENTS - {*shape.body}
    return shape.replies_with_file or shape.replies_with_list or bool(news)


def risky_field(shape: OperationShape) -> str:
    return _named(_RISKY, shape.body)


def gives_key(shape: OperationShape) -> bool:
    """Whether the reply has a lasting credential that the caller did not send."""
    return bool(_named(_KEY, {*shape.reply} - {*shape.sent}))


def pays_someone(shape: OperationShape) -> bool:
    return bool(_named(_AMOUNT, shape.sent) and _named(_PARTY, shape.sent))


def is_profile(shape: OperationShape) -> bool:
    """Whether the body is known, and says nothing of whether a user may get in, of their rights or of their money."""
    return len(shape.body) > 2 and not risky_field(shape) and not _named(_STANDING, shape.sent)


def only_describes(shape: OperationShape) -> bool:
    """Whether the body has nothing but facts about someone, such as a display name."""
    return bool(shape.body) and all(map(_DESCRIPTIVE.fullmatch, shape.body)) and not _named(_STANDING, shape.query)


def _echoes(shape: OperationShape) -> bool:
    return any(name in shape.body and name in shape.reply for name in ("name", "title"))


def _named(pattern: re.Pattern[str], names: Iterable[str]) -> str:
    return next(filter(pattern.fullmatch, names), "")
