"""The patterns of XML's grammar, and the errors of `pyexpat`."""

import re

_NAME = r"(?:[^\W\d]|:)[-.:\w\xb7\u0300-\u036f]*"
_SPACE = r"[ \t\n]"
_EQUALS = rf"{_SPACE}*={_SPACE}*"
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_EXTERNAL = rf"(?:SYSTEM|PUBLIC{_SPACE}+(?P<public>{_QUOTED}))(?:{_SPACE}+(?P<system>{_QUOTED}))?"
_INSIDE = rf"""(?:[^"'>]++|{_QUOTED})*+"""

# It finds where a piece of markup ends, whether or not that is well formed.
PIECE = re.compile(
    rf"""(?P<text>[^<&]+) | (?P<reference>&[^;<&\s]*+.) | (?P<end_tag></[^>]*>) | (?P<start_tag><(?![!?]){_INSIDE}>)
    | (?P<comment><!--.*?-->) | (?P<instruction><\?.*?\?>) | (?P<cdata><!\[CDATA\[.*?]]>)
    | (?P<doctype><!DOCTYPE(?:[^"'>[]++|{_QUOTED})*+(?:\[(?:<!--.*?-->|<\?.*?\?>|{_QUOTED}|[^]"'])*+]\s*)?>)""",
    re.VERBOSE | re.DOTALL,
)
FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
START_TAG = re.compile(rf"<({_NAME})((?:{_SPACE}+{_NAME}{_EQUALS}{_QUOTED})*+){_SPACE}*(/?)>")
END_TAG = re.compile(rf"</({_NAME}){_SPACE}*>")
ATTRIBUTE = re.compile(rf"({_NAME}){_EQUALS}({_QUOTED})")
REFERENCE = re.compile(rf"&(?:#([0-9]{{1,99}});|#x([0-9a-fA-F]+);|({_NAME});)?")
INSTRUCTION = re.compile(rf"<\?({_NAME})(?:{_SPACE}+(.*))?\?>", re.DOTALL)
DOCTYPE = re.compile(rf"<!DOCTYPE\s+(?P<name>{_NAME})(?:\s+{_EXTERNAL})?\s*(?:\[(?P<subset>.*)]\s*)?>", re.DOTALL)
DECLARATION = re.compile(
    rf"""\s+ | <!--.*?--> | <\?.*?\?> | (?P<parameter>%{_NAME};) | <!ELEMENT\s[^>]*>
    | <!NOTATION\s+(?P<notation>{_NAME})\s+(?P<source>{_INSIDE})> | <!ATTLIST\s+(?P<element>{_NAME})(?P<list>{_INSIDE})>
    | <!ENTITY\s+(?P<percent>%\s+)?(?P<entity>{_NAME})\s+
      (?:(?P<value>{_QUOTED})|{_EXTERNAL}(?:\s+NDATA\s+(?P<format>{_NAME}))?)\s*> | (?P<mistake>.)""",
    re.VERBOSE | re.DOTALL,
)
EXTERNAL = re.compile(_EXTERNAL)
ATTRIBUTE_RULE = re.compile(rf"({_NAME})\s+((?:NOTATION\s+)?\([^)]*\)|\w+)\s+(?:(#\w+)\s*)?({_QUOTED})?")
ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([-\w.]+)""")
PREDEFINED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}

# The number and the message of each error that can occur.
ERRORS = {
    "SYNTAX": (2, "syntax error"),
    "NO_ELEMENTS": (3, "no element found"),
    "INVALID_TOKEN": (4, "not well-formed (invalid token)"),
    "UNCLOSED_TOKEN": (5, "unclosed token"),
    "TAG_MISMATCH": (7, "mismatched tag"),
    "DUPLICATE_ATTRIBUTE": (8, "duplicate attribute"),
    "JUNK_AFTER_DOC_ELEMENT": (9, "junk after document element"),
    "UNDEFINED_ENTITY": (11, "undefined entity"),
    "RECURSIVE_ENTITY_REF": (12, "recursive entity reference"),
    "ASYNC_ENTITY": (13, "asynchronous entity"),
    "BAD_CHAR_REF": (14, "reference to invalid character number"),
    "MISPLACED_XML_PI": (17, "XML or text declaration not at start of entity"),
    "EXTERNAL_ENTITY_HANDLING": (21, "error in processing external entity reference"),
    "UNBOUND_PREFIX": (27, "unbound prefix"),
    "XML_DECL": (30, "XML declaration not well-formed"),
    "FINISHED": (36, "parsing finished"),
    "AMPLIFICATION_LIMIT_BREACH": (43, "limit on input amplification factor (from DTD and entities) breached"),
}
