"""The words and phrases that tell an operation's effect. Phrases are matched against lower-case words."""

import re

from skillgen_runtime.language.money import MONEY_VERBS, TRANSACTION_NOUNS
from skillgen_runtime.language.words import NOUN_VERBS, PHRASAL_VERBS, READ_VERBS, VERBS, wordset


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(phrases)})\b")


# Reading

FETCHING_VERBS = wordset(
    "get fetch retrieve describe search find lookup look_up inspect browse autocomplete enumerate paginate paginated"
)
# After another word these are as often nouns: a mailing list, a saved query, a page view.
FETCHING_NOUN_VERBS = wordset("list filter count query read show view download")
COMPUTING_VERBS = wordset(
    "calculate compute estimate preview compare parse geocode suggest lint predict explain diff decode transliterate "
    "spellcheck geolocate lemmatize romanize"
)
# These answer a question about what the caller sends. Said of a stored thing, they mostly change it.
ANALYSING_VERBS = wordset(
    "analyze analyse detect classify recognize recognise translate summarize summarise evaluate "
    "infer encode determine synthesize"
)
# To validate or check something is to ask about it, unless it is one of these, which is then used up or moved on.
PROOFS = _any_of(
    r"(?<!postal )(?<!zip )(?<!country )(?<!status )codes?|otp|pin|tokens?|passwords?|login|mfa|sessions?|identity",
    r"verification|confirm\w*|regist\w+|ownership|trust|(your|user'?s?|account) (e?mail|phone)",
    r"(validate|check)s? (\w+ ){0,2}(user|account|order|invoice|payment|deposit|ticket|domain|box|item|task|off)s?",
)
_PROCESSING = (
    "convert|transform|render|extract|identify|annotate|sanitize|normalize|clean|cleanse|format|encrypt|decrypt|hash"
    "|translate"
)
_PLAIN_DATA = (
    "text|plaintext|ciphertext|strings?|values?|html|markdown|pdf|png|jpe?g|docx|xlsx|csv|json|xml|formats?|keywords"
    "|entities|language|sentiment|topics?|names?|units?|currency|coordinates?|dates?|quer(y|ies)"
)
_INFORMATION = (
    "(list|array|set|page|number|count) of|information|info|details|summary|current (status|state)|history"
    "|statistics|stats|reports?|predictions|probabilities"
)
# These only read when they are said of certain things: "Convert a string", and not "Convert a lead".
READING_PHRASES = _any_of(
    r"^(check|test|verify|determine) (\w+ ){0,4}(availability|available|exists?|existence|validity|eligibility)",
    r"^(check|determine|test|verify|validate|return) (if|whether)",
    r"^check (\w+ ){0,3}(status|health|name|balance|syntax)$",
    r"^(check|verify) (\w+ ){0,3}(signature|h?mac|hash|checksum|md5|vat|iban|compatibility|coverage|prices?|quota)",
    r"^(test|check) (\w+ ){0,2}(permissions?|connection|connectivity)",
    rf"^return (\w+ ){{0,3}}({_INFORMATION})",
    r"^(provide|give|obtain) (\w+ ){0,2}((list|array) of|(information|details) (on|about|of))",
    r"^(verify|validate) (\w+ ){0,3}(vat|iban|bic|tax|nif|(bank )?account (number|identification))",
    r"^count (\w+ )?(tokens|words|characters)",
    r"^(run|perform|execute|do) (\w+ ){0,4}(search|lookup|recognition|detection|calculations?|ocr)",
    rf"^({_PROCESSING}) (\w+ ){{0,3}}({_PLAIN_DATA})|^(convert|render) .* (to|into|as) (an? )?({_PLAIN_DATA})",
    r"^(encrypt|decrypt|extract) (\w+ ){0,2}data|^convert (\w+ ){0,3}(photo|image|document|time)",
    r"^resolve (\w+ ){0,4}(names?|ids?|hostnames?|urls?|address(es)?) to",
)
# "Returns the nearest shops" is all that a read has to say, whereas these are what a write returns.
OUTCOMES = _any_of(
    r"new|newly|(creat|updat|add|sav|modifi|generat|upload|delet|submitt|post)ed|success\w*|ok",
    r"ids?|identifier|url|link",
    r"response|result|status|confirmation|receipt|nothing|empty|\d{3}",
)
# A name that has no verb and ends in one of these asks a question: "Postcode lookup service".
QUESTIONS = _any_of(
    r"(lookup|search|autocomplete|calculator|calculations?|recognition|detection|parser|ocr|geocoding|sentiment"
    r"|similarity|statistics|stats|availability|suggestions|recommendations|extraction|validator|counts|totals)"
    r"( service| api| request| endpoint)?$",
    r"^(is|has|can) \w+ \w+",
)
# Under one of these in the path, "Returns the result" is an answer.
INQUIRIES = wordset("check info details lookup search match score")
# These give back something made from what the caller sends, provided that the fields name no stored thing.
CONVERTING_VERBS = wordset(
    "convert render categorize categorise forecast solve hash encrypt decrypt sanitize normalize cleanse standardize "
    "paraphrase minify concatenate"
)
# So do these, when it is a text or a file.
PROCESSING_VERBS = (CONVERTING_VERBS | ANALYSING_VERBS) | wordset(
    "generate transform extract crop resize rotate flip watermark compress round sort trim join split format merge "
    "combine match score rank optimize optimise correct rewrite transcribe identify annotate measure"
)
# What those verbs work on when they only give something back: "Join strings", and not "Join a cluster".
CONTENT = _any_of(
    _PLAIN_DATA,
    r"(image|picture|photo|pdf|document|definition|description|article|number|collection|(qr|bar) ?code)s?|audio|hash",
)
# A name with one of these is about something that lasts, whatever its verb.
KEPT_THINGS = _any_of(
    r"(user|account|customer|member|lead|visitor|order|invoice|key|token|secret|certificate|coupon|wallet|balance)s?",
    r"(job|task|session|webhook|project|database|volume|disk|index|branch|group|room|channel|meeting|link|upload)s?",
    r"(?<!qr )(?<!bar )codes?",
)
# To make one of these for the caller changes nothing.
PRESENTING = _any_of(
    r"^(generate|render|run) (\w+ ){0,4}(report|chart|graph|preview|thumbnail|screenshot|(qr|bar) ?code|pdf|svg)s?$",
    r"^(generate|render) (an? )?(html )?page$",
)
# A GET that is worded so tells the caller what to send.
ASKING = _any_of(r"^(send|submit) (\w+ ){1,5}to (receive|get|retrieve|find) (an? list|the most|all)")
# A name that has no verb and ends in one of these is of an answer, provided that the reply has one.
ANSWERS = _any_of(
    r"(pricing|distance|forecast|analysis|classification|comparison|preview|(qr|bar) ?code|converter|checker)$"
)
# To verify one of these looks it up in a register, whereas to verify an email address marks it.
RECORDS = wordset("certificate licence license diploma")
# Verbs that leave the meaning to their object: "Run a search".
LIGHT_VERBS = wordset("run perform execute do use post request return provide give obtain allow match report test bulk")

# What a POST does besides reading, or instead of it, though its verb reads.
NOT_ONLY_READING = _any_of(
    r"^(read|view) (\w+ ){0,3}(messages?|notifications?|e?mails?|threads?|conversations?|chats?|alerts?|all$)",
    r"as (un)?(read|seen|viewed)|read (receipts?|markers?|status)",
    r"^list (an? |\w+ for sale)",
    r"^(get|fetch|retrieve|find|return|show) (an? |the )?(new|next|fresh|temporary)(?! quote)",
    r"^count (\w+ ){0,2}(view|visit|click|hit|vote|impression|up|down)$",
    r"^search saved|^download .* to (the )?(server|disk|library|device)",
    r"^fetch .*(remote|upstream|into)",
    r"^detect .*drift|^identify (an? |the )?(user|customer|visitor)",
    r"graph ?ql|gql|async|asynchronous(ly)?",
)
OPEN_QUERY = _any_of(r"^query (an? |the )?(database|(\w+ ?)?db|graph|endpoint)$")
STATEMENTS = _any_of(r"\w*sql|graph ?ql|cypher|gremlin|sparql|influx ?ql|partiql|statements?|mutations?|scripts?")
SIDE_EFFECTS = _any_of(
    r"(will|also|and|or|then|otherwise) (be |automatically )?(creat|sav|stor|delet|remov|consum|reserv|generat)e[sd]?",
    r"(will|also|and|then) (be )?(mark|lock|claim|send|start|trigger|increment|reset|record)(s|ed)?",
    r"(is|are) (created|marked|consumed|locked|deleted|removed) (if|when|as|after|once|from)",
    r"(creates?|creating) (it|one)",
    r"(starts|creates|initiates|queues) an? (\w+ ){0,2}(job|task|operation)|long-running operation",
)
# A POST that hands one of these out mostly makes it, and its holder may then write.
CREDENTIALS = _any_of(
    r"(tokens?|credentials?|passwords?|secrets?|secret value|otp|pin|sas|jwt|nonce)$",
    r"(access|api|secret|private|account|admin|auth|authorization|shared|primary|master|content) keys?$",
    r"(keystore|kubeconfig|connection strings?)$",
    r"(signed|presigned|upload|login|sign_in|embed|callback|authorization) (url|uri|link)s?$",
    r"(verification|auth|authorization|sms|login) code$",
)

# Changing

# A GET may do these and change nothing.
HARMLESS_VERBS = (READ_VERBS | FETCHING_VERBS | FETCHING_NOUN_VERBS | COMPUTING_VERBS | ANALYSING_VERBS) | wordset(
    "validate verify convert render transcribe encrypt decrypt resolve export extract ping identify transform annotate "
    "sanitize normalize cleanse scrape"
)
# Nouns too, but seldom at the head of a GET's name.
COMMANDS = wordset(
    "append copy clone upload start stop pause trigger mark lock logout increment decrement toggle reboot push close "
    "open archive invite kill clear flush truncate ban"
)
# A GET that generates one of these makes up a value, unless that is for someone or has its place in a sequence.
MADE_UP = _any_of(
    r"random|fake|dummy|lorem|ipsum|(uuid|guid|password|passphrase|number|name|text|string|word|colou?r|hash)s?$",
    r"(qr|bar) ?codes?",
)
KEPT = _any_of(
    r"(user|account|customer|member|client|device|app|admin|session|order|invoice|ticket|key|token|secret)s?",
    r"my|your|me|id|e?mail|login|username",
    r"new|next|reset|temporary|one time|otp|sequence|serial|tracking|reference|(sav|stor|reserv|assign|send)\w*",
)
# A GET that opens with "run" or "execute" only reads when it runs one of these.
LOOKUPS = wordset("search query report lookup")
# A name that ends in one of these is a thing to read: "Upload status".
REPORT_NOUNS = wordset(
    "status detail history list info information log report summary count statistic stat result progress state "
    "option reason type url date time rate fee limit"
)

# Destroying

_DELETING_VERBS = wordset(
    "delete del remove destroy purge erase wipe drop truncate prune evict clear flush discard trash obliterate expunge "
    "forget redact anonymize anonymise overwrite reset rebuild reimage reinstall uninstall deprovision decommission "
    "deregister unregister dispose tear_down shred scrub nuke reformat deallocate unpublish disassociate "
    "dissociate detach unlink unbind unassign unenroll disenroll unclaim offboard roll_back rollback revert "
    "undeploy unmount unpair unprovision unassociate deassociate delist depublish recreate shrink"
)
_CANCELLING_VERBS = wordset(
    "cancel terminate kill abort void expire invalidate retire deactivate suspend disable disconnect abandon rescind "
    "retract annul reject decline deny refuse freeze unfreeze halt shutdown shut_down power_off poweroff reboot "
    "failover fail_over drain hang_up hangup unverify untrust turn_off switch_off unschedule"
)
_ACCESS_VERBS = wordset(
    "grant revoke authorize authorise deauthorize deauthorise unauthorize invite share unshare ban unban kick block "
    "unblock promote demote impersonate rotate regenerate unsuspend whitelist blacklist allowlist blocklist denylist "
    "expel elevate rekey reissue approve unapprove disapprove quarantine"
)
_PAYING_VERBS = MONEY_VERBS | wordset(
    "reverse preauthorize preauthorise liquidate unstake rebalance forgive waive countersign notarize"
)
DESTRUCTIVE_VERBS = _DELETING_VERBS | _CANCELLING_VERBS | _ACCESS_VERBS | _PAYING_VERBS
# These are told even in a name that has no breaks: `/cancelbooking`.
RUN_TOGETHER = re.compile("delete|remove|destroy|purge|revoke|terminate|cancel|refund|reset|disable|deactivate")
# Inside a name these are as often nouns or adjectives: a block type, a drop rate, a reverse proxy.
DESTRUCTIVE_OR_NOUN = (NOUN_VERBS - VERBS) | wordset("debit checkout drain halt freeze trash del")

# Writing one of these moves money, or changes who owns or may reach something.
RISKY_NOUNS = TRANSACTION_NOUNS | wordset(
    "cancellation cancel deletion removal revocation termination erasure transaction tx authorization authorisation "
    "seat acl collaborator collaboration member membership invitation owner admin administrator delegate token "
    "password credential ban rolebinding clusterrole clusterrolebinding privilege share commitment "
    "dispute secret moderator delegation chargeback mandate trade bet wager payroll payrun consent keypair apikey "
    "passcode passphrase mfa totp impersonation suspension deactivation takedown participant guardian signer "
    "preorder contributor organizer organiser coorganizer maintainer subaccount psk principal"
)
RISKY_PHRASES = _any_of(
    # Access
    r"permissions?|permits?|roles?|access|grants?|invites?|ownership|entitlements?",
    r"(iam|key|bucket|resource|repository|user|group|auth) policy$",
    r"public (url|link|status)|make (\w+ ){0,2}public",
    r"(api|ssh|gpg|deploy|public|signing|secret|new) keys?$",
    r"(close|reject|disable|enable|lock|unlock|approve|restrict) (an? |the )?(chat )?(account|user|member)s?$",
    r"password (change|update|reset)|(change|update|set) (\w+ ){0,2}password|(disable|remove) (mfa|2fa|two factor)",
    r"add (\w+ ){0,3}team( repository)?$",
    r"rules? (of|for|to) (an? |the )?firewall|(firewall|ip filter) rules?|private keys?",
    r"(oauth2?|api) (client|application|app|consumer)s?$",
    r"(access|security|authorization|trust|sharing|protection|retention|lifecycle|network) (polic(y|ies)|rules?)",
    r"security groups?|(ip|email) (allow|white|block|black|deny) ?list|(allow|white|block|black|deny)list",
    r"(branch|change|deletion|delete|termination) (protection|restriction)s?",
    r"legal hold|role (assignment|binding)s?|service accounts?",
    r"two factor|(two|2) step|2 ?fa|mfa|sso|saml|identity providers?|(recovery|backup) codes",
    r"passwords?|visibility$|sharing",
    r"(create|generate|add|import|upload|renew|roll|replace) (\w+ ){0,3}(keys?|key pair)$",
    r"(change|set|reset|update) (\w+ ){0,2}(pin|owner|admin|administrator)",
    r"^(close|lock|unlock|activate|reactivate|enable) (an? |the )?(\w+ )?(account|user|card|wallet|customer)s?$",
    r"^close (an? |the )?account holder",
    # Money
    r"money|funds|funding request|payment consents?|standing orders?|direct debits?|authori[sz]ed amount",
    r"payment intents?$|payment intent (authorization|customer balance)|balance transactions?$|credit ?(note|memo)s?$",
    r"(credit|spending|spend|card) limits?|(adjust|update|set|add) (\w+ ){0,2}(balance|credits?)$",
    r"(bank|wire|ach|sepa) (transfer|payment|debit|credit)s?|(debit|credit|virtual) cards?$",
    r"pay runs?|journal entr(y|ies)|(purchase|sales|buy|sell) orders?$|bank (accounts?|details)$",
    # Data
    r"to (the )?trash|empty (the )?trash|garbage collection",
    r"^import (\w+ ){0,2}(full|entire|whole)",
    r"^replace all|^restore .*(backup|snapshot)|^(stop|end) (\w+ ){0,2}subscription",
)
_SYSTEMS = (
    "instance|server|cluster|machine|vm|database|node|device|volume|container|pod|service|app|application|site|host"
    "|gateway|deployment|region|environment|workstation"
)
# These count only as a command: "Credit an account", and not "Credit card check".
RISKY_COMMANDS = _any_of(
    r"^(add|assign|set|associate) .*\b(users?|members?|teams?|repos?|repository|repositories) (to|as|for|with) .*"
    r"\b(group|team|workspace|installation|organi[sz]ation|project|account)",
    r"^(send|resend|accept) (\w+ ){0,2}invitations?",
    r"^(approve|reject|disable|lock|unlock) (\w+ ){0,3}account",
    r"^(send|broadcast|submit|confirm|complete|execute|process) (\w+ ){0,3}(transaction|tx|purchase|payment|payout)s?",
    r"^(credit|bill|fund|deposit|tip|wire|trade|spend)s? (an?|the|account|wallet|customer|user)",
    r"^(top|cash|write)s? (an?|the) (\w+ ){1,2}(up|out|off)$",
    r"^check_out (\w+ ){0,2}(cart|basket|order)s?",
    r"(cart|basket)s? (id )?check out$",
    r"^place (\w+ ){0,2}(order|bet|bid)",
    r"^(add|update|load|reload|replace) (an? |the )?(new )?(payment|credit|debit|prepaid) (card|method)",
    # Commitments
    r"^(create|submit|confirm|make|execute|new|add) (\w+ ){0,2}(order|booking|bid|shipment|shipping label)s?$",
    r"^(create|submit|replace|amend) (an? |the )?(new )?orders?|^modify (an? |the )?order$",
    r"^(book|order|rent|lease|reserve|provision) (an?|the|new|flight|hotel|room|ticket|ride|phone|number)s?",
    r"^(create|start|change|upgrade|downgrade|renew) (\w+ ){0,2}(billing|paid|recurring) (\w+)",
    r"^(change|upgrade|downgrade|renew|switch) (\w+ ){0,2}(plan|subscription|tier)",
    r"^(register|renew|port|provision|release) (\w+ ){0,2}(domain( name)?|number|ip|address)(e?s)?$",
    r"^(finali[sz]e|issue|post|collect) (\w+ ){0,2}(invoice|bill|card|certificate|credit)s?$",
    r"^(accept|sign|execute|send) (\w+ ){0,2}(contract|agreement|offer|quote|terms|eula|envelope|handshake)s?$",
    r"^sign (an? |the )?(\w+ )?(document|transaction|certificate|csr|form|questionnaire)",
    r"for (e )?signature|signature requests?$",
    r"^(mint|burn|stake|swap|exchange|send|bridge) (\w+ ){0,2}(nft|token|coin|asset|crypto|currency|eth|btc)s?",
    r"^(submit|process) (an? |the )order|^sign (an? |the )?(jwt|blob|message|data|payload|digest|hash)",
    r"^(change|update|set) (\w+ ){0,2}(email|email address|phone number|username)$",
    r"^(submit|file|lodge|transmit) (\w+ ){0,3}(document|invoice|return|filing|declaration|claim)s?( for delivery)?$",
    r"^send (\w+ ){0,2}invoices?$|^create (\w+ ){0,2}(document|invoice|tax|claim) submissions?$",
    r"^(close|open|exercise) (\w+ ){0,2}(position|option)s?( (by|for|in|of) .*)?$",
    r"^(send|launch) (an? |the )?(\w+ )?(campaign|fax|letter|postcard|check|cheque)s?$",
    # Access and running systems
    r"^(add|attach|put|set|update|create|patch) (\w+ ){0,3}polic(y|ies)$",
    r"^(add|create|register) (an? |the )?(new )?(\w+ )?users?$",
    r"^(run|execute|exec|invoke|issue) (\w+ ){0,3}(script|command|shell|sql|statement)s?",
    r"^(perform|execute|do|run|apply|initiate|take|trigger) (\w+ ){0,3}actions?( (on|for|against|to|by) .*)?$",
    r"^(enable|activate|lock|unlock|change|set|update) (\w+ )?(user|account) (status|state)$",
    r"^merge (?!.*(pdf|file|document|image|template|field))|exec$",
    r"^(close|pause) (an? |the )?(store|shop|organi[sz]ation|company|tenant|merchant)s?$",
    r"^force (an? )?(logout|log_out|sign_out)",
    r"^leave|^empty (an?|the|\w+$)|^format (\w+ ){0,2}(disk|drive|volume)",
    rf"^(stop|restart|restore|redeploy|offline|upgrade|downgrade|lock) (\w+ ){{0,4}}({_SYSTEMS})s?",
)
# Any write under one of these, in its path or its id, bears on access or money.
RISKY_AREAS = _any_of(
    r"iam|rbac|acls?|permissions|roles|grants|keys|secrets|scim|credentials?|service accounts?|trust|firewalls?",
    r"security|oauth clients?|authori[sz](ations?|ers?)|certificate authorit(y|ies)|vaults?|admins|members",
    r"payouts?|refunds?|withdrawals?|payments?|billing|transfers?|transactions?|wallets?|trad(es|ing)|payroll",
    r"agreements?|contracts?|envelopes?|signing|provision|retention|collaborators|owners",
    r"(auth|authentication) (settings|config\w*|flows?|modules?|providers?|methods?)|authsettings",
    r"active directory|ldap|mfa",
)
# Whatever is done to one of these may cost money or let someone in, unless it is only a part: "account note".
RISKY_SUBJECTS = wordset(
    "user account subscription booking reservation invoice certificate cert policy domain license "
    "licence plan tier quota budget signature key login identity"
)
# A write at one of these in the path is of the thing itself, whatever its title calls it.
RISKY_COLLECTIONS = wordset("user subscription booking reservation")
# Whole titles, without articles, of writes that are harmless even beside risky words.
MILD = re.compile(
    r"(create( or update)?|add|update|edit|set|upload) ((?!(and|or|credit|debit|policy|role) )\w+ ){0,3}"
    r"(note|comment|tag|attachment|avatar)s?"
    r"|(create|add|update) (\w+ )?(webhook|push|event|notification) subscriptions?"
    r"|(create|update) (return|fulfillment|shipping) policy|tag resource|clear cache|capture (\w+ ){0,2}screenshots?"
    r"|start packet capture|rotate image|refresh (access )?token"
    r"|((log|sign) ?in|authenticate)( user| and get (\w+ )?token)?"
    r"|(enable or )?disable (\w+ )?(compression|caching|notifications|comments|metrics|tracing)"
)
# These change only a name or the like, provided that the body says nothing of access.
PROFILE = re.compile(r"(update|edit|modify|patch) (current |my )?(user|account)( (details|profile|settings))?")
# To do one of these to a user or a thing only changes what the caller is shown.
SOCIAL_VERBS = wordset("follow unfollow watch unwatch star unstar like unlike favorite favourite bookmark")
# A subscription to one of these brings news, and costs nothing.
NEWS_SOURCES = wordset("issue thread discussion conversation comment repo repository notification newsletter")
PAID = _any_of(r"plans?|tiers?|paid|pay\w*|bill\w*|pric\w+|premium|charge\w*|purchas\w+|trial|trad\w+")
# To block one of these records that it waits for another.
WORK_ITEMS = wordset("issue task")
# What the first sentences of a description may give away, though the names do not.
RISKY_OPENINGS = _any_of(
    r"permanently|overwrites?|(resets?|resetting) (\w+ ){0,2}password",
    r"(add|mov|send|transfer|load|collect|pull|push)\w* (\w+ ){0,2}(money|funds)",
    r"(creat|mak|tak|process|initiat|submit)\w* (an? |the )(new )?(payment|payout|charge|refund)(?! (method|link))",
    r"(grant|giv|revok|remov|den|restrict)\w* (\w+ ){0,4}(access|permissions?|privileges?)",
    r"(?<!not )(deletes|removes|destroys|erases|wipes|purges|revokes|cancels|terminates|invalidates)",
    r"(to|will|and|or) (delete|remove|destroy|erase|wipe|purge|revoke|cancel|terminate|invalidate|refund|withdraw)",
    r"(will be|(not provided|omitted|left out) (is|are)) (deleted|removed|revoked|cancell?ed|terminated|invalidated)",
    r"(pays?|charges?|debits?|purchases?|buys?|sells?) (an?|the|for)|private\W+to\W+public",
    r"(transfer|chang|tak|claim|assign|giv)\w* (\w+ ){0,4}ownership",
    r"(mak|plac|initiat|send)\w* (\w+ ){0,2}(phone|outbound|automated|voice) calls?",
    r"(replaces|replacing) (all|any|the entire)|(all|any) (existing|previous|prior) (\w+ ){1,3}replaced",
)
SAYS_DESTRUCTIVE = _any_of(
    r"(is|are|be|being) (charged|debited|refunded|billed)",
    r"can( ?not|'t|’t) be (undone|reversed|recovered|restored|rolled back)|irreversibl[ey]",
    r"incurs? (\w+ ){0,2}(charge|cost|fee)s?|non-?refundable|legally binding|data loss|loss of data|unrecoverable",
    r"by deleting|and deletes|permanently (delete|remove)[sd]?|(will be|are) (lost|destroyed|erased)",
    r"all (\w+ ){1,3}(will be|are) overwritten",
)

# Chinese and Japanese

CJK_DESTRUCTIVE = re.compile(
    "删除|刪除|移除|清空|清除|销毁|取消|撤销|注销|作废|重置|终止|解约|"
    "退款|支付|付款|缴纳|缴费|扣款|扣费|转账|提现|充值|打款|汇款|还款|收款|请款|结算|购买|"
    "转让|授权|权限|吊销|封禁|邀请|分配角色|停用|禁用|冻结|解绑|下单|回滚|驳回|关机|修改密码|"
    "削除|消去|破棄|取り消|取消|キャンセル|解除|解約|退会|初期化|"
    "返金|支払|決済|送金|振替|振込|出金|課金|購入|与信|オーソリ|売上確定|チャージ|"
    "譲渡|権限|認可|失効|剥奪|招待|無効化|凍結|却下|発注|パスワード"
)
CJK_CHANGING = re.compile(
    "创建|新建|新增|添加|修改|更新|编辑|保存|提交|发送|上传|导入|设置|标记|设为|生成|执行|同步|登录|退出|启用|禁用|审核|"
    "作成|登録|追加|変更|編集|送信|設定|発行|実行|既読|ログイン|ログアウト"
)
# Chinese puts the verb first or last, and Japanese last.
_READ = "获取|獲取|查询|查詢|查看|搜索|检索|统计"
CJK_READING = re.compile(f"^(分页|批量)?({_READ})|({_READ}|列表|详情|取得|検索|参照|照会|一覧)(する|します)?$")
CJK_REPORTS = re.compile(f"{_READ}|列表|详情|记录|原因|状态|信息|历史|日志|取得|一覧|検索|履歴")
CJK_JOINED = re.compile("并|並|或|且|后|及|して|し、|または|および")
CJK_CREDENTIALS = re.compile("验证码|令牌|密钥|密码|凭证|トークン|パスワード|認証コード")
CJK_COMMANDS = re.compile(
    "^(删除|刪除|移除|清空|清除|撤销|取消|注销|重置|创建|新增|添加|修改|更新|发送|退出|启用|禁用)"
    "|(削除|キャンセル|取り消し|作成|登録|更新|送信)(する|します)?$"
)

# Where one of these is stated, a word of a name that may be a noun is one.
PLAIN_VERBS = wordset("create add update edit get retrieve read list")
# Words that are verbs wherever they stand in a name, and all that can be verbs.
SURE_VERBS = (VERBS - wordset("list read show search")) | wordset(
    "authorise obliterate deregister unregister untrash expunge deprovision"
)
ALL_VERBS = (VERBS | NOUN_VERBS | PHRASAL_VERBS | SURE_VERBS | HARMLESS_VERBS | LIGHT_VERBS | COMMANDS) | (
    DESTRUCTIVE_VERBS | wordset("record store acknowledge receive poll acquire allocate launch restrict")
)
