"""From text to what is indexed, and from a question to what is looked for.

Chinese has no spaces, so it is indexed as overlapping pairs of characters. That needs no dictionary, and a pair is
rare enough to rank by, which the single characters of the session search are not."""

import re
import unicodedata
from dataclasses import dataclass

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUN = re.compile(rf"[{_UNSPACED}]+")
_PIECE = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_MOST_UNITS = 64

_ENGLISH_FILLER = re.compile(
    r"a|about|an|and|any|anyone|are|as|at|be|been|but|by|can|could|d|did|do|does|doesn|don|for|from|get|had|has|have|"
    r"hello|hi|how|i|if|in|into|is|it|its|know|ll|long|m|many|may|me|much|must|my|need|of|on|or|our|please|re|s|shall|"
    r"should|so|some|t|tell|than|thanks|that|the|their|them|there|these|they|this|to|us|ve|want|was|we|were|what|when|"
    r"where|which|who|whom|why|will|with|would|you|your"
)
_CHINESE_FILLER = re.compile(
    r"请问|请告诉我|告诉我|想知道|帮我|你好|您好|谢谢|一下|怎么样|怎么办|怎么|怎样|如何|为什么|是什么|什么时候|什么|"
    r"有哪些|哪些|哪里|哪儿|哪个|多少|多久|是不是|有没有|能不能|可不可以|是否|可以|应该|需要|我们|你们|我想|我要|"
    r"这个|那个|关于|[吗呢吧啊呀啥我你您谁]"
)
# These are mostly grammar, but also parts of words (目的, 了解), so they are looked for and never insisted on.
_PARTICLES = "的了是在有和与或及要能会该把被给对向从到去个几都也还就得地着过"
# Any question at work may hold these, though in a small library they look as rare as its subject.
_GENERAL = re.compile(
    r"\b(?:access|allowed|appl(?:y|ying)|back|company|document|employees?|find|help|information|make|new|not|off|office|"
    r"out|polic(?:y|ies)|problem|procedure|process|request|rules?|staff|take|up|use|using|way|work)\b|"
    r"公司|员工|申请|办理|流程|步骤|规定|政策|制度|要求|标准|问题|使用|相关|信息|情况|最多|最少|现在|今年|工作"
)
_GENERAL_SHARE = 0.25


@dataclass(frozen=True)
class Unit:
    """A word or a Chinese character of a question. A passage has it if it has any of its `terms`."""

    terms: tuple[str, ...]
    """FTS5 queries: the word itself, or the pairs that the character is part of."""
    size: float


def indexed(text: str) -> str:
    """Return a text's tokens for the index.

    The last character of a run stands alone as well, so that each character starts some token."""
    return _RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} {run[0][-1]} ", unicodedata.normalize("NFKC", text))


def units(question: str) -> list[Unit]:
    """Return what a question is about, less the words that only make it a question."""
    text = unicodedata.normalize("NFKC", question).lower()
    pieces = _PIECE.findall(_CHINESE_FILLER.sub(" ", text))
    pieces = [piece for piece in pieces if not _ENGLISH_FILLER.fullmatch(piece) and piece.strip(_PARTICLES)]
    return [unit for piece in dict.fromkeys(pieces or _PIECE.findall(text)) for unit in _units(piece)][:_MOST_UNITS]


def _units(piece: str) -> list[Unit]:
    if not _RUN.match(piece):
        return [Unit((f'"{piece}"',), _GENERAL_SHARE if _GENERAL.fullmatch(piece) else 1)]
    if len(piece) == 1:
        return [Unit((f'"{piece}"*',), 0.3)]
    pairs = [f'"{pair}"' for pair in _pairs(piece)]
    sizes = [0.05 if character in _PARTICLES else 0.5 for character in piece]
    for word in _GENERAL.finditer(piece):
        sizes[word.start() : word.end()] = [0.5 * _GENERAL_SHARE] * len(word[0])
    return [Unit(tuple(pairs[max(position - 1, 0) : position + 1]), size) for position, size in enumerate(sizes)]


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
