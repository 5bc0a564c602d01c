"""Tells TypeScript's legacy decorators from standard ones, which share their syntax, with no tsconfig."""

import re

PARAMETER_ERROR = "Parameter decorators only work when experimental decorators are enabled"

_PRAGMA = r"(?m)^[ \t]*//[ \t]*@experimentalDecorators\b(?::[ \t]*(true|false))?"

# Every repeat is bounded, so that hostile text cannot make a search slow.
_GAP = r"\s{0,40}+"
_NAME = r"[\w$]{1,60}+"
_TYPE = rf"(?:\??{_GAP}:(?:=>|[^,()<>]|<[^()]{{0,80}}?>|\([^()]{{0,80}}\)){{1,120}}+)?"
_NEXT = rf"{_TYPE}{_GAP},{_GAP}"
_KEY = r"_?(?:\w{0,20}(?:[kK]ey|[nN]ame)|prop\w{0,20}|method|member|field|k)\b"

_STANDARD = rf"{_NAME}{_NEXT}(?:_?(?:context|ctx)\b|\{{{_GAP}(?:kind|name)\b)"
_LEGACY_TYPE = rf":{_GAP}(?:(?:Method|Property|Parameter)Decorator|TypedPropertyDescriptor)\b"
_WITH_DESCRIPTOR = rf"{_NAME}{_NEXT}{_NAME}{_NEXT}(?:_?desc|{_NAME}\??:{_GAP}PropertyDescriptor\b)"
# Only a declared, assigned or returned function counts: a Proxy's traps take the same parameters.
_FUNCTION = (
    rf"(?:function {_GAP}{_NAME}|(?:return|=>|=){_GAP}(?:function)?){_GAP}(?:<[^()]{{0,80}}>)?\({_GAP}"
)
_TARGET_AND_KEY = rf"_?(?:target|proto|prototype){_NEXT}{_KEY}"


def stated_choice(source: str) -> bool | None:
    """Whether a `// @experimentalDecorators` comment asks for legacy decorators, if there is one."""
    found = re.search(_PRAGMA, source) if "@experimentalDecorators" in source else None
    return None if found is None else found[1] != "false"


def looks_legacy(source: str) -> bool:
    """Whether the source declares a legacy decorator, and no standard one."""
    if "DecoratorContext" in source or ".addInitializer(" in source:
        return False
    if re.search(_LEGACY_TYPE, source):
        return True
    signature = f"{_FUNCTION}(?:{_TARGET_AND_KEY}|{_WITH_DESCRIPTOR})"
    return bool(re.search(signature, source)) and not re.search(_FUNCTION + _STANDARD, source)
