"""The words, English and Chinese, that change what a sentence claims."""

import re


def _any_of(english: str, other: str = "") -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{english})\b" + (f"|{other}" if other else ""))


HEDGE = _any_of("or|maybe|perhaps|possibly|either|alternatively|actually|wait", "或|还是|還是")
DENIAL = _any_of(
    "not|cannot|never|neither|nor|but|except|rule[sd]? out|eliminated?|excluded?|wrong|incorrect"
    "|unlikely|false|doubt",
    "n't|!=|≠|不(?![同变變等])|排除|除了|以外|非(?![常洲])|未必|[错錯误誤]|[没沒]",
)
REFUSAL = _any_of(
    r"(?:cannot|can ?not|can't|couldn't|unable to|not able to|impossible to|not possible to"
    r"|difficult to|hard to)(?: \w+)? (?:answer|determine|tell|say|see|help|provide|process"
    r"|identify|estimate|calculate|solve|know|count)\w*|(?:not|n't)(?: \w+){0,2} (?:enough"
    r"|sufficient) \w+|insufficient|please provide|(?:do not|don't) know",
    "无法|無法",
)
RETRACTION = _any_of(
    "(?:wait|actually|correction)(?=[,.:!])|on second thought|my mistake|i was wrong|recount"
    "|i missed|i meant|on closer \\w+",
    r"(?<=[.!]\s)No,|等等|更正|也可能",
)
# A sentence that opens with one of these asks or supposes, and claims nothing.
PLAN = re.compile(
    r"(?i)\W*(?:let|we (?:need|want|can use|will|must|should)|(?:i|you) (?:need|will)|first|next"
    r"|step|assum\w+|suppose|note|question|choices|options|hint|for (?:example|instance))\b"
)
PLEASANTRY = re.compile(
    r"(?i)\W*(?:(?:sure|certainly|of course|okay|ok)\W*(?:$|i\b|here)|i see the (?:image|pic)"
    r"|(?:please )?let me know|(?:i )?hope th|feel free|if you (?:have|need)|thanks?\b|希望)"
)
CONCLUSION = re.compile(
    r"(?i)(?:^\W*|[,;] )(?:therefore|thus|hence|so|consequently|finally|overall|in (?:conclusion"
    r"|summary)|conclusion|to conclude|this (?:gives|makes|leaves))\b|\bin total\b|\ba total of\b"
    r"|\bI(?:'d| would| will)? (?:select|choose|pick|go with|say)\b|所以|因此|故|综上|綜上|一共"
)
# What comes before the main clause, and what follows it only to explain it.
LEAD = re.compile(
    r"(?i)^[\s*]*(?:(?:therefore|thus|hence|so|then|and),? )?"
    r"(?:(?:if|when|since|because|as|given|based on|according to|although|while|after|among|of"
    r"|from|by|using|to \w+)\b(?:[^,=]|,\d|=(?=[^,]*, )){0,300}, )*"
)
REASON = re.compile(
    r"(?i),? (?:because|since|due to|rather than|instead of|compared (?:to|with)|followed by) "
    r"|, (?:as|with|where) |,? ?(?:因为|因為)"
)
ADDITION = re.compile(r"(?i), (?:which|who|meaning|indicating|making|leading|resulting) ")
REJECTED = re.compile(
    r"^不是.{1,20}?[,， ]{0,2}而?(?=是)|\bnot \w+(?: but|, it's|, it is) "
    r"|(?:^|[,，;(] ?)[A-Z][项項]?(?:不正[确確]|不[对對]|[错錯][误誤]?"
    r"| is (?:wrong|incorrect))[,，)]?"
)
CONTRAST = re.compile(
    r",? (?:and |but )?not (?=\W?(?i:option )?[A-Z]\b)|, not |[,，]而?不是| but no \D*$"
)


def clauses(sentence: str) -> list[str]:
    """The main clause, then what is added to it, as by "which". Reasons are left out."""
    premise, _, upshot = sentence.rpartition(", so ")
    claim = REASON.split(LEAD.sub("", upshot, count=1), maxsplit=1)[0]
    return [*ADDITION.split(claim, maxsplit=1), *filter(None, [premise])]


def without_contrast(clause: str) -> str:
    """Of "B, not A" or "3 cubes but no spheres", the part that is claimed."""
    return CONTRAST.split(REJECTED.sub(" ", clause).strip())[0]


def main_clause(sentence: str) -> str:
    return clauses(sentence)[0]
