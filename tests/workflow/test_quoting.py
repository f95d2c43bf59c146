"""A field that is filled into a command is data."""

import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddy import Step, Workflow
from buddy.workflow.quoting import InsideCode, Unquotable
from buddy.workflow.templates import fill_code

PIECES = [*" \n;&|<>()$`'\"\\#!{}=中a", "$(echo x)", "`echo x`", "; echo x", "$HOME"]
VALUES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
WHOLE = [
    'printf %s "{{x}}"',
    "printf %s '{{x}}'",
    'v={{x}}; printf %s "$v"',
    "cat <<EOF\n{{x}}\nEOF",
    "cat <<'EOF'\n{{x}}\nEOF",
    "cat <<<{{x}}",
    'printf %s "$(printf %s "{{x}}")"',
    """bash -c 'printf %s "{{x}}"'""",
    """$BASH -c "printf %s '{{x}}'\"""",
    """bash -c -o pipefail "printf %s '{{x}}'\"""",
    """env A=1 sh -ec "printf %s '{{x}}'\"""",
    """bash -c 'printf %s "$1"' _ "{{x}}\"""",
    """eval printf %s \\'{{x}}\\'""",
    "bash <<'EOF'\nprintf %s \"{{x}}\"\nEOF",
    sys.executable + """ -SX utf8 -c "print('{{x}}')\"""",
]


def run(template, value, folder):
    command = [shutil.which("bash"), "-c", fill_code(template, {"x": value}, "bash")]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


@settings(max_examples=25, deadline=None)
@given(VALUES)
def test_any_value_arrives_as_it_is(tmp_path_factory, value):
    folder = tmp_path_factory.mktemp("work")
    for template in WHOLE:
        assert run(template, value, folder).rstrip("\n") == value.rstrip("\n"), template
    assert run("printf '%s\\n' {{x}}", value, folder).split() == value.split()


def test_a_bare_field_splits_and_matches_files_and_a_lone_one_is_a_command(tmp_path):
    (tmp_path / "a b.txt").touch()
    assert run("printf '<%s>' {{x}}", "*.txt [!z]*t c;d", tmp_path) == "<a b.txt><a b.txt><c;d>"
    assert run("{{x}}\n", "echo a; echo b", tmp_path) == "a\nb\n"
    assert run("echo $(({{x}} + 1))", "2", tmp_path) == "3\n"


@pytest.mark.parametrize(
    "template",
    ["echo `echo {{x}}`", "echo $(({{x}}))", "[[ {{x}} -gt 1 ]]", "echo \\{{x}}", "a # {{x}}", "cat <<E\n{{x}}\nE"],
)
def test_a_field_is_refused_where_no_quoting_would_hold(template):
    with pytest.raises(Unquotable):
        fill_code(template, {"x": "a[$(echo x)]\nE\nb"}, "bash")


def test_powershell_is_quoted_in_its_own_way():
    filled = fill_code("echo {{x}} '{{x}}' \"{{x}}\"", {"x": "a; $b’s"}, "powershell")
    assert filled == "echo 'a;' '$b’’s' 'a; $b’’s' \"a; `$b’s\""


@pytest.mark.parametrize("name", ["command", "cmd"])
async def test_a_tool_step_quotes_its_command(rig, name):
    steps = [Step(name="say", tool="shell", arguments={name: "echo {{input}}"})]
    session = await rig.start(mode="full")
    await rig.service.workflows.start_from_program(session.id, Workflow(name="say", steps=steps), "a; touch m")
    assert (await session.wait()).text == "a; touch m" and not (rig.work / "m").exists()


@settings(max_examples=50, deadline=None)
@given(VALUES)
def test_any_value_is_data_in_a_python_string(value):
    for template in ['v = "{{x}}"', "v = '''{{x}}'''", 'v = f"{str()}{{x}}"', 'v = "{{x}}"  # {{x}}']:
        exec(fill_code(template, {"x": value}, "python"), names := {})
        assert names["v"] == value, template


def test_python_takes_json_a_raw_path_and_code_that_is_one_field():
    assert fill_code("v = {{x}}", {"x": '[true, "a"]'}, "python") == "v = [True, 'a']"
    assert fill_code("v = r'{{x}}'", {"x": r"C:\new"}, "python") == r"v = r'C:\new'"
    assert fill_code("{{x}}", {"x": "print(1)"}, "python") == "print(1)"
    assert fill_code('bash -c "{{x}}"', {"x": "a; b"}, "bash") == 'bash -c "a; b"'


@pytest.mark.parametrize(
    ("language", "template"),
    [
        ("bash", "echo {{x}} | sh"),
        ("bash", 'source <(echo "echo {{x}}")'),
        ("bash", "echo {{x}} | . /dev/stdin"),
        ("bash", 'v={{x}}; bash -c "echo $v"'),
        ("bash", "node -e 'console.log(\"{{x}}\")'"),
        ("bash", "awk '/{{x}}/' a.txt"),
        ("powershell", 'cmd /c "echo {{x}}"'),
        ("python", "print({{x}})"),
        ("python", 'shell("echo {{x}}")'),
        ("python", 'line = "echo {{x}}"\nsubprocess.run(line, shell=True)'),
    ],
)
def test_other_code_takes_only_a_plain_word(language, template):
    assert fill_code(template, {"x": "发票12"}, language) == template.replace("{{x}}", "发票12")
    with pytest.raises(InsideCode):
        fill_code(template, {"x": "a; b"}, language)


async def test_a_script_step_takes_its_input_as_data(rig):
    steps = [Step(name="say", tool="script", arguments={"code": 'print("{{input}}")'})]
    session, text = await rig.start(), '"); write_file("m", "x")\n#'
    await rig.service.workflows.start_from_program(session.id, Workflow(name="say", steps=steps), text)
    assert (await session.wait()).text == text and not (rig.work / "m").exists()
