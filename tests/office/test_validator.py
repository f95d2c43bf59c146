"""The validator that judges the other tests' files."""

import io

import docx
import pytest

from tests.support import validator


def word_file(text, alignment):
    document = docx.Document()
    paragraph = document.add_paragraph(text)
    paragraph.alignment = 0
    paragraph._p.pPr.jc.set(docx.oxml.ns.qn("w:val"), alignment)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.skipif(not validator.PROGRAM, reason="ooxml-validator or mcs is not on PATH")
def test_each_file_gets_its_own_verdict_from_the_one_process(tmp_path, monkeypatch):
    monkeypatch.setattr(validator, "_VERDICTS", tmp_path)
    before = validator.schema_errors(word_file("first", "left"))
    [error] = validator.schema_errors(word_file("second", "askew")) - before
    assert "'askew'" in error
    assert validator.schema_errors(word_file("third", "left")) == before
