import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buddy.text.decoding import decode, decode_settings, decode_text, detect

CHINESE = "这是一个配置文件，请不要随意修改。\n"
SAMPLES = {
    "utf-8": "BMI,5 °± café λ² да",  # "BM" is also how a bitmap starts
    "utf-8-sig": CHINESE,
    "utf-16": CHINESE,
    "utf-16-le": "no mark\n",
    "utf-32": CHINESE,
    "gbk": "# 学校目录的状态\n",
    "gb18030": "ascii\n" * 20_000 + "最后才有中文，这是一个配置文件。",
    "big5": "這是一個繁體中文的檔案",
    "shift_jis": "これは日本語のテキストです",
    "euc_jp": "これは日本語のテキストです",
    "euc_kr": "안녕하세요 반갑습니다",
    "cp1250": "Zażółć gęślą jaźń",
    "cp1251": "Имя;Сумма\nИванов Пётр;1200\nСмирнова Анна;3400\n",
    "cp1252": "Größe der Datei",
}


@pytest.mark.parametrize("encoding", SAMPLES)
def test_the_usual_encodings_are_told_apart(encoding):
    assert decode(SAMPLES[encoding].encode(encoding)) == SAMPLES[encoding]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("missing", range(1, 5))
def test_a_cut_within_a_character_does_not_mislead(encoding, missing):
    assert decode_text((CHINESE * 3).encode(encoding)[:-missing], cut=True).startswith(CHINESE * 2)


def test_a_damaged_character_does_not_spoil_the_rest_of_utf8():
    assert decode(CHINESE.encode()[:4] + CHINESE.encode()) == f"这\ufffd{CHINESE}"


def test_settings_with_one_word_of_gbk_are_read():
    assert decode_settings("x: 1 # 配置\r\n".encode("gbk")) == "x: 1 # 配置\n"


def test_utf8_does_not_load_the_detector():
    code = "import sys, buddy.text.decoding as d; d.decode(chr(0x6587).encode()); print('chardet' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"


def test_only_a_weak_guess_is_doubtful():
    assert not detect(CHINESE.encode("gbk")).doubtful and not detect(b"").doubtful
    assert detect("£5".encode("cp1252")).doubtful


@given(st.binary())
def test_any_bytes_are_binary_or_storable_text(data):
    text = decode(data)
    assert text is None or text.encode().decode() == text
