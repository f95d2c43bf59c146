import pytest

from buddy.office.xlsx.collation import sort_keys


@pytest.mark.parametrize(
    "ordered",
    [
        ["安然", "褚健", "李雷", "覃明", "单雄", "闫丽", "曾敏", "张三", "章四", "赵明"],
        ["-", "9号", "a", "Émile", "北京", "曾经", "重庆", "单位", "上海", "\U000323af\U000323ae"],
    ],
)
def test_chinese_sorts_by_pinyin_and_a_surname_as_a_surname(ordered):
    assert sort_keys(ordered) == sorted(sort_keys(ordered))
