"""The order in which values sort: Excel's, with Chinese by pinyin."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any

from buddy.office.xlsx.cells import Error, Value

_CHINESE = re.compile("([\u3400-\u9fff\U00020000-\U000323af]+)")
_SURNAME_READINGS = {
    "曾": "zeng1", "单": "shan4", "解": "xie4", "仇": "qiu2", "区": "ou1", "查": "zha1", "朴": "piao2", "乐": "yue4",
    "缪": "miao4", "翟": "zhai2", "盖": "ge3", "种": "chong2", "覃": "qin2", "沈": "shen3", "尉": "yu4", "隗": "wei3",
}  # fmt: skip
"""Characters that sound different as a surname."""
_SURNAMES = {
    *_SURNAME_READINGS,
    *"王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任姚卢",
    *"姜崔钟谭陆汪范金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严武戴莫孔向汤安",
}


def sort_keys(values: Collection[Value]) -> list[tuple[int, Any]]:
    """Return a key for each value of a column. Numbers come first, then text, FALSE, TRUE and errors."""
    texts = {value for value in values if isinstance(value, str)}
    are_names = 2 * sum(1 < len(text) < 5 and text[0] in _SURNAMES for text in texts) > len(texts)
    text_keys = {text: _text_key(text, are_names) for text in texts}

    def key(value: Value) -> tuple[int, Any]:
        match value:
            case Error():
                return 3, 0
            case bool():
                return 2, value
            case str():
                return 1, text_keys[value]
        return 0, value

    return [key(value) for value in values]


def _text_key(text: str, is_name: bool) -> list[tuple[int, str, str]]:
    """Rank each character: punctuation, then letters and digits without case or accents, then Chinese."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    key = []
    for number, run in enumerate(_CHINESE.split(plain)):
        if number % 2:
            key += [(2, sound, character) for sound, character in zip(_pinyin(run), run, strict=True)]
        else:
            key += [(int(character.isalnum()), character, "") for character in run]
    if is_name and plain[:1] in _SURNAME_READINGS:
        key[0] = (2, _SURNAME_READINGS[plain[0]], plain[0])
    return key


def _pinyin(run: str) -> list[str]:
    """Return a syllable for each character, read in its word: 重 is chong in 重庆."""
    from pypinyin import Style, lazy_pinyin

    sounds = lazy_pinyin(run, Style.TONE3)
    if len(sounds) < len(run):  # neighbours with no known reading come back as one
        return [lazy_pinyin(character, Style.TONE3)[0] for character in run]
    return sounds
