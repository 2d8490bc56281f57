"""Finds the English sentences in the server's source that a person can see in the console."""
import re
from fnmatch import fnmatch

from .programs import ROOT

SRC = ROOT / "src"

# What these say is read only in a terminal, is for another program, or has its own Chinese.
UNSEEN_FILES = """
    cli/* server/[!r]* server/reload* core/backup/rebuild.c core/backup/segment.c
    core/backup/target.c */settings.c db/migrations/* db/url.c db/dialect.c transports/beanstalk/*
    base/os/* base/base.[ch] base/cast.h base/file.c base/net/* base/json/yaml_file.c
    base/json/setting.[ch] base/sheet/*format*.c core/site/html_page.c core/api/problem.c
    features/tracking/carriers/presets.c features/tracking/routes/page.c
    messages/routes/unsubscribe.c transports/http/console.c transports/http/server.c
    messages/providers/print.c core/alerts/robots.c core/jobs/save.c core/outbound/mail_body.c
    core/outbound/address_guard.c core/outbound/webhook_signature.c core/site/feature.c
    features/packets/feature.c features/tracking/feature.c features/tracking/events/status.c
    features/tracking/updates/notices.c messages/cost/budget.c messages/cost/prices.c
    messages/policy/opt_out_words.c messages/policy/quiet_hours.c messages/providers/body_template.c
    messages/providers/gateway_reply.c transports/sources/amqp_settings.c
""".split()
UNSEEN_CALLS = """
    log_line txn_log metrics_describe metrics_put_single node_warn node_check_tenant txn_wait_key
    text_matches_any strstr strcasestr text_starts_with vendor_add_header secrets_get fprintf
    g_regex_new strftime vendor_time db_exec db_query db_query_int db_query_ids db_select
    _Static_assert
""".split()
UNSEEN_STATEMENTS = r"struct (setting|code_class) \w+\[\]|headers\[|_PATTERNS|define SETTING_"

# These are lists of names, keys, scripts, texts for customers, and faults in the settings.
UNSEEN_TEXTS = re.compile(
    r"""json\ jsonb | int\ int | @ | (budget|login)\ \{\}$ | Your\ code | from\ sender
    | (un)?delivered\ \w+
    | .*redis(\.call|://) | cannot\ be\ given\ together\ with\ "list" | The\ .*WeChat""",
    re.X,
)
NOT_A_SENTENCE = re.compile(
    r"[A-Z]{2,} [A-Z]{2,}|WHERE|SELECT|[ (]\?|^[<(]|^[A-Z][\w-]+: \S+(;|$)|=\{|[一-龥]"
)
TWO_WORDS = re.compile(r"(?<![\w*%])[A-Za-z][a-z]*,? (\{#?\} )?[a-z]+\b(?![_*])|\b[a-z]{2,} \{#?\}")

TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^\\'])+'|"(?:\\.|[^\\"])*"|\w+|\S""", re.S)
CONVERSION = re.compile(r"%[-0-9.*]*(?:z|t|l|ll)?([a-z%])")


def string_macros():
    source = "".join(path.read_text() for path in SRC.rglob("*.[ch]")).replace("\\\n", " ")
    macros = {"PRId64": "d", "PRIu32": "d", "PRIu64": "d", "PRIx64": "x"}
    for name, text in re.findall(r'^#define (\w+)\s+(".*)$', source, re.M):
        tokens = [token for token in TOKEN.findall(text) if not token.startswith("/*")]
        macros[name] = "".join(macros.get(token, token[1:-1]) for token in tokens)
    return {**macros, "AMOUNT": "%d", "AMOUNT_MARK": ""}


def strings_in(source, macros):
    """Each whole string, with the calls that it is in and the start of its statement."""
    calls, statement, parts, previous = [], "", [], ""
    for token in TOKEN.findall(re.sub(r"^#include.*", "", source, flags=re.M).replace("\\\n", " ")):
        if token.startswith(("/*", "//")):
            continue
        if token[0] == '"' or (token in macros and previous != "define"):
            parts.append(token[1:-1] if token[0] == '"' else macros[token])
            continue
        if parts:
            yield "".join(parts), calls, statement
        parts = []
        if token == "(":
            calls = [*calls, previous]
        elif token == ")":
            calls = calls[:-1]
        statement = "" if token == ";" else f"{statement} {token}".replace(" [ ]", "[]")
        previous = token


def as_pattern(text):
    marks = {"%": "%", "s": "{}", "c": "{}", "x": "{}"}
    text = CONVERSION.sub(lambda found: marks.get(found[1], "{#}"), text)
    pattern = re.sub(r"\\(.)", r"\1", text)

    # These are added to the end of another sentence.
    return "{}" + pattern if pattern.startswith((", then", " (bida")) else pattern


def sentences():
    """Gives the patterns that need a translation, each with a file that has it, and all others."""
    macros, needed, others = string_macros(), {}, set()
    for path in sorted(SRC.rglob("*.[ch]")):
        name = str(path.relative_to(SRC))
        for text, calls, statement in strings_in(path.read_text(), macros):
            pattern = as_pattern(text)
            others.add(pattern)
            if (
                TWO_WORDS.search(pattern)
                and not NOT_A_SENTENCE.search(pattern)
                and not UNSEEN_TEXTS.match(pattern)
                and not any(fnmatch(name, files) for files in UNSEEN_FILES)
                and not set(calls) & set(UNSEEN_CALLS)
                and not re.search(UNSEEN_STATEMENTS, statement.replace(" [", "["))
            ):
                needed.setdefault(pattern, name)
    return needed, others
