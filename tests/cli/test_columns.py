from buddy.cli.columns import print_table


def test_columns_align_whatever_the_script(capsys):
    print_table(["Title", "N"], [["周报周报", "1"], ["cafe\u0301", "2"], ["[b]a\nb", ""]])
    assert capsys.readouterr().out.splitlines() == ["Title     N", "周报周报  1", "cafe\u0301      2", "[b]a b"]


def test_piped_rows_are_neither_wrapped_nor_cut(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    folder = "/long folder" * 100
    print_table(["ID", "Folder"], [["a1", folder]])
    assert capsys.readouterr().out.splitlines() == ["ID  Folder", f"a1  {folder}"]
