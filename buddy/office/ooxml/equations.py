"""An equation as one line, such as `(a+b)/2` or `x^2`: from Office's own markup, and from MathML."""

import re
from xml.etree.ElementTree import Element

from buddy.office.ooxml.parts import is_on, setting
from buddy.office.text.spans import marker

_JUST_CONTENT = {
    *("m-oMath", "m-e", "m-num", "m-den", "m-sub", "m-sup", "m-deg", "m-lim", "m-fName", "m-r", "m-box"),
    *("m-borderBox", "m-phant", "r", "ins", "moveTo", "bookmarkStart", "bookmarkEnd", "proofErr", "m-brk", "br"),
    "lastRenderedPageBreak",
}


def office_equation(element: Element | None) -> str:
    if element is None or element.tag.endswith("Pr") or element.tag in ("del", "moveFrom"):
        return ""

    def part(name: str) -> str:
        return office_equation(element.find(f"m-{name}"))

    def each(name: str) -> list[str]:
        return [office_equation(child) for child in element.findall(f"m-{name}")]

    def option(name: str, default: str) -> str:
        value = setting(element, f"{element.tag}Pr/m-{name}")
        return default if value is None else value

    match element.tag.removeprefix("m-"):
        case "t":
            return element.text or ""
        case "oMathPara":
            return "\n".join(each("oMath"))
        case "f" if option("type", "bar") == "noBar":
            return f"({part('num')} atop {part('den')})"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _group(part("e")) + _scripts(part("sub"), part("sup"))
        case "sPre":
            return f"{_scripts(part('sub'), part('sup'))} {part('e')}"
        case "limLow":
            return f"{part('e')}{_scripts(part('lim'), '')}"
        case "limUpp":
            return f"{part('e')}{_scripts('', part('lim'))}"
        case "rad":
            return _root(part("e"), "" if is_on(element.find("m-radPr/m-degHide")) else part("deg"))
        case "nary":
            return f"{option('chr', '∫')}{_scripts(part('sub'), part('sup'))} {part('e')}"
        case "d":
            return option("begChr", "(") + option("sepChr", "|").join(each("e")) + option("endChr", ")")
        case "func":
            argument = part("e")
            return part("fName") + (argument if _is_bracketed(argument) else f"({argument})")
        case "acc":
            return _group(part("e")) + option("chr", "\u0302")
        case "bar":
            return f"{'overline' if option('pos', 'bot') == 'top' else 'underline'}({part('e')})"
        case "groupChr":
            return f"{option('chr', '⏟')}({part('e')})"
        case "eqArr":
            return "; ".join(each("e"))
        case "m":
            return f"[{'; '.join(each('mr'))}]"
        case "mr":
            return ", ".join(each("e"))
    content = _row([office_equation(child) for child in element])
    return content if element.tag in _JUST_CONTENT else marker(f"unknown element <{element.tag}>", content)


def mathml_equation(element: Element) -> str:
    parts = [mathml_equation(child) for child in element]
    match element.tag, parts:
        case "annotation" | "annotation-xml", _:
            return ""
        case "mi" | "mn" | "mo" | "mtext" | "ms" | "mspace", _:
            return element.text or " "
        case "mfrac", [above, below]:
            return _fraction(above, below)
        case "msup" | "mover", [base, above]:
            return _group(base) + _scripts("", above)
        case "msub" | "munder", [base, below]:
            return _group(base) + _scripts(below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _group(base) + _scripts(below, above)
        case "msqrt", _:
            return _root(_row(parts), "")
        case "mroot", [base, degree]:
            return _root(base, degree)
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return ", ".join(parts)
        case "math" | "semantics" | "mrow" | "mstyle" | "mtd" | "mpadded", _:
            return _row(parts)
    return marker(f"unknown element <{element.tag}>", " ".join(parts))


def _row(parts: list[str]) -> str:
    """Join the parts, with a space beside a fraction or a power: 3 and a half is not 31/2."""
    text = ""
    for before, part in zip(["", *filter(None, parts)], filter(None, parts), strict=False):
        apart = re.search(r"[/^_]", before + part) and before[-1:].isalnum() and part[0].isalnum()
        text += f" {part}" if apart else part
    return text


def _is_bracketed(text: str) -> bool:
    return bool(re.fullmatch(r"\([^()]*\)|\[[^\[\]]*\]", text))


def _group(text: str) -> str:
    return text if len(text) < 2 or re.fullmatch(r"[\d.]+", text) or _is_bracketed(text) else f"({text})"


def _fraction(above: str, below: str) -> str:
    return f"{_group(above)}/{_group(below)}"


def _scripts(below: str, above: str) -> str:
    return (f"_{_group(below)}" if below else "") + (f"^{_group(above)}" if above else "")


def _root(base: str, degree: str) -> str:
    return f"root({degree}, {base})" if degree else f"√({base})"
