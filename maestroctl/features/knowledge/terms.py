"""The words of a story that are worth searching for, and the words of software work that go together."""

from __future__ import annotations

MAX_STORY = 100_000  # characters that are read
_MAX_WORD = 60
_STOP_WORDS = """
a about above across after again against all already also always am an and another any anyone anything are aren as at
be because been before being below between both but by can cannot could did didn do does doesn doing don done down
during each either else etc even ever every everybody everyone few for from further get gets getting give given go goes
got had has have having he her here him his how however i ie eg if in instead into is isn it its itself just let lets
like ll make makes making many may me might more most much must my need needed needs never no nor not now of off on
once one only onto or other our out over own per please re same shall she should since so some something still such
than that the their them then there these they this those through to too two under until up upon us use used uses using
ve very via want wants was way we were what when whenever where whether which while who whose why will with within
without won would yet you your able add added adding adds implement fix new ensure
"""
_STOP = frozenset(_STOP_WORDS.split())
# Words that turn up in any prose, whatever it is about. They are searched for, but make no match alone.
_PLAIN_WORDS = """
actual allow almost alone along appear apply ask available away back bad become begin behave behavior behaviour beside
best better big break bring broke broken call came care carry case cause certain change check choose chose clear close
come common complete consistent contain continue correct count cover create current default depend describe differ
different direct drop early easy empty end enough enter entire exact example except exist expect extra fail fall far
feature feel felt final find fine first follow found full gave general gone good great half hand handle happen hard
help high idea include inside keep kept kind knew know known large last late later latest least leave left less line
list little live long look lose lost lot low made main maintain matter mean meant mention miss move name near next
normal note nothing notice number often old open option original outside part pass people pick place plain point
possible prefer present previous problem proper provide put quite rather reach read ready real reason remain remove
require result return right run safe said saw say second see seem seen send sent several shape short show shown side
simple single small sometimes soon start stay step stop sure take taken tell thing think third three time today
together told took top tried true try turn unless update usual value well went whole word work write written wrong
wrote
"""
# And those that turn up in any request about code.
_PLAIN_IN_CODE = """
argument caller code column data format function header helper input internal key library message method number output
parameter source string table text
"""
_PLAIN = frozenset((_PLAIN_WORDS + _PLAIN_IN_CODE).split())
_ENDINGS = ("s", "es", "ed", "ing", "ly")
# Written apart, these are made of words that say little.
_JOINED = frozenset(("login", "logout", "signin", "signup", "signout", "rollback", "rollout", "backup", "timeout"))
# A word of a line brings the others before the `>`, and more weakly those after it: what such work must also mind.
RELATED = """
auth authentication authn login signin logout signup sso oauth oidc jwt token session password credential > security
auth authorization authz permission role rbac acl privilege > security audit
security secure vulnerability xss csrf injection csp hardening > secret validation
secret credential vault > security
encrypt encryption crypto cipher tls > security
privacy pii gdpr personal erasure consent > audit
api endpoint rest route http openapi graphql > error exception validation
error exception failure fault
crash bug regression > error test
validation validate sanitize
db database sql postgres postgresql mysql sqlite datastore > repository
migration schema column table > db database
cache caching redis ttl memoize
performance slow latency fast speed throughput > cache
concurrency concurrent race lock deadlock mutex > transaction
idempotent idempotency duplicate twice repeat
retry backoff timeout hang outage resilience breaker
queue broker messaging kafka publish consumer
job cron schedule scheduler background worker recurring
log logging logger > observability
observability monitoring metric alert tracing telemetry
test testing coverage flaky e2e
ci pipeline
deploy deployment release rollout rollback canary
config configuration setting env environment
dependency library package
doc docs documentation readme
ui frontend css react browser > accessibility
accessibility a11y wcag aria
i18n l10n locale localization internationalization translation language
mobile ios android
email mail smtp > notification
notification notify sms push
webhook callback
upload file attachment image blob
export download csv
pagination paginate paging cursor
throttle ratelimit quota abuse > limit
payment pay charge billing invoice > money
money currency price amount
time date timezone utc clock expiry expire
user account
delete remove erase
analytics report reporting
"""


def parts(word: str) -> list[str]:
    """`HTTPServer2` is HTTP, Server and 2. `JWTs` is whole."""
    cuts = [0]
    for at in range(1, len(word)):
        before, here, rest = word[at - 1], word[at], word[at + 1 :]
        ends_acronym = before.isupper() and rest[:1].islower() and rest != "s"
        if (here.isupper() and (not before.isupper() or ends_acronym)) or (here.isdigit() and before.islower()):
            cuts.append(at)
    return [word[start:end] for start, end in zip(cuts, [*cuts[1:], len(word)])]


def in_pairs(text: str) -> str:
    """Chinese and Japanese have no spaces, so each two neighbouring characters are taken for a word."""
    if text.isascii():
        return text
    import re

    def paired(found: re.Match[str]) -> str:
        run = found[0]
        return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "

    return re.sub("[\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff]+", paired, text)


def is_plain(word: str) -> bool:
    """Also `keeps` and `stopped`. A stem would not do, since `container` and `exception` have those of such words."""
    bases = [word[: -len(ending)] for ending in _ENDINGS if word.endswith(ending)]
    undoubled = [base[:-1] for base in bases if base[-2:] == base[-1:] * 2]
    return not _PLAIN.isdisjoint([word, *bases, *undoubled, *(f"{base}e" for base in bases)])


def of_name(name: str) -> list[str]:
    """The words of an id such as `order_list` or `OrderList`."""
    words = "".join(mark if mark.isalnum() else " " for mark in name).split()
    return [part for word in words for part in parts(word) if part.lower() not in _STOP]


def counted(story: str, *, keep_common: bool = False) -> dict[str, float]:
    """Each word in lower case, with how often it comes, in the order of the story. A part of a name counts half."""
    story = in_pairs(story[:MAX_STORY])
    marks = {ord(mark): " " for mark in set(story) if not mark.isalnum() and not _is_accent(mark)}
    words = [word for word in story.translate(marks).split() if len(word) <= _MAX_WORD]
    counts: dict[str, float] = {}

    def count(word: str, share: float) -> None:
        plain = word.lower()
        is_acronym = word.isupper() and len(word) > 1 and not story.isupper()  # IT, US
        says_little = (plain in _STOP and not is_acronym) or (word.isascii() and (len(word) < 2 or _is_count(word)))
        if keep_common or not says_little:
            counts[plain] = counts.get(plain, 0) + share

    for word, following in zip(words, [*words[1:], ""]):
        if (joined := (word + following).lower()) in _JOINED and following:
            count(joined, 1)
            count(word, 0.25)
            continue
        count(word, 1)
        if not (word.isalpha() and word[1:].islower()) and len(pieces := parts(word)) > 1:
            for piece in pieces:
                count(piece, 0.5)
    return counts


def _is_count(word: str) -> bool:
    """429 and 9457 name something. 10 does not."""
    return word.isdigit() and len(word) < 3


def _is_accent(mark: str) -> bool:
    return "\u0300" <= mark <= "\u036f"
