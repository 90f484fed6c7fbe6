"""A script read on paper gives the words that bash gives."""

import subprocess
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import Template

from connections.connectors.errors import Problem
from pipelines.importers.shell.holes import template
from pipelines.importers.shell.script import Script
from pipelines.templating.macros import ds_add

# Only bash knows this `show`. On paper it is a program like any other.
SHOW = r"""set -f; show() { for word in "$@"; do printf '%s\0' "$word"; done; printf '\1'; }""" + "\n"


def by_bash(script):
    output = subprocess.run(["bash", "-c", SHOW + script], capture_output=True, text=True, check=True).stdout
    return [call.split("\0")[:-1] for call in output.split("\1")[:-1]]


def read(script, **answers):
    return Script(script, answers, lambda words: words[0] == "show")


def on_paper(script, **answers):
    return [[template(word) for word in call.words[1:]] for call in read(script, **answers).calls]


PLAIN = st.text("ab=%,:/.+é", min_size=1, max_size=3).map(lambda text: f"-{text}")
VARIABLES = ["${x}", "${e}", "${s}", "${e:-d}", "${x:-d}", "${e-d}", "${u:-$x}", "${x:+y}", "${x^^}", "${l[1]}"]
QUOTED = st.sampled_from([*VARIABLES, *"a &;#'(|\n", '\\"', "\\$", "\\\\", "\\n", "\\\n", "$ ", "${l[@]}"])
PIECES = st.one_of(
    PLAIN,
    st.sampled_from([*VARIABLES, "\\ a", "\\&", "\\'", "\\\\", "\\\n", "a#", " ", "$'\\t\\101\\''"]),
    st.text('a &$;#"\\`\n', max_size=4).map("'{}'".format),
    st.lists(QUOTED, max_size=4).map(lambda pieces: f'"{"".join(pieces)}"'),
)


@settings(max_examples=30, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=6).map("".join), min_size=10, max_size=20))
def test_words_are_those_of_bash(lines):
    script = "x=val; e=; s=' p  q '; l=(a 'b c')\n" + "".join(f"show {line} .\n" for line in lines)
    assert on_paper(script) == by_bash(script)


@pytest.mark.parametrize(
    "script",
    [
        "export A=1 B='2 3'; readonly C=$A; A+=x; show $A \"$B\" $C # ; show no",
        "for t in a 'b c' {08..10} {x,y}; do show \"$t\" 2>&1 </dev/null; done",
        'l=(a\n b); l+=(c); for t in "${l[@]}"\ndo [ $t = b ] && continue; show $t; [[ $t == c ]] && break; done',
        'f() { local t=$1; shift; show "$t" "$@" $#; return; show no; }\nfunction g { f "$@" z; }\ng a "b c"',
        "m=full; case $m in inc) show a;; f*|x) show b;; *) show c;; esac",
        'if [ -n "$1" ]; then d=$1; elif [ 1 -gt 2 ]; then d=no; else d=yes; fi; show $d ${2:-two}',
        "show a && show b || show c; if [ $? -ne 0 ]; then exit 1; fi; show d; exit 0; show e",
        "x=1; (x=2; show $x); { x=${x}3; }; show $x",
        ": <<'END'\nshow no\nEND\nc='show \"a b\"'; eval $c; $c",
        "if ! show a; then show no; fi; : ${x:=set}; show $x",
        'f() { if [ "$1" = a ]; then return 1; fi; }; f a || show failed; f b && show fine',
    ],
)
def test_a_script_runs_the_commands_that_bash_runs(script):
    assert on_paper(script) == by_bash(script)


@pytest.mark.parametrize(
    "arguments",
    ["+%F", "-d yesterday +%Y%m%d", "--date='2 days ago' +%Y/%m/%d", '-d "-1 week" +%y%m', "-d '+40 day' -I"],
)
def test_date_becomes_a_template_that_gives_the_same_day(arguments):
    script = f'd=`date {arguments}`; t=$(date +%F); show "$d" $(date -d "$t -1 day" +%F)'
    rendered = [Template(word).render(run={"day": str(date.today())}, ds_add=ds_add) for word in on_paper(script)[0]]
    assert [rendered] == by_bash(script)


def test_what_only_running_could_tell_becomes_a_parameter(tmp_path):
    script = f"""last=$(touch {tmp_path}/ran); if grep -q a b; then m=1; else m=2; fi
        show $1 "x$HOME" $last $m `date +%H` '{{{{ 7 }}}}'"""
    wanted = ["{{ params.arg1 }}", "x{{ params.HOME }}", "{{ params.last }}", "{{ params.m }}", "{{ params.line_2 }}"]
    assert on_paper(script)[-1] == [*wanted, "{{ '{' }}{ 7 }}"]
    assert on_paper(script, arg1="a b", last="5", if_line_1="false")[-1][:5] == ["a", "b", wanted[1], "5", "2"]
    assert not list(tmp_path.iterdir())


def test_a_command_under_an_unknown_condition_keeps_it():
    script = 'case $1 in a|b) show 1;; *) show 2;; esac\n[ -f x ] || show 3\n[ -z "$2" ] && exit 1; show 4'
    assert read("hdfs dfs -test -e x\nif [ $? -eq 0 ]; then show; fi").calls[1].conditions == ["params.if_line_2"]
    conditions = [call.conditions for call in read(script).calls]
    assert conditions == [
        ["params.arg1 in ['a', 'b']"],
        ["not params.arg1 in ['a', 'b']"],
        ["not params.if_line_2"],
        [],
    ]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("show\nshow 'a", "' on line 2 is never closed"),
        ("show $(a", "never closed"),
        ("if a; then b", "lacks a “fi”"),
        ("show )", "stray bracket"),
        ("show --password k&w;#1", "single quotes"),
        ("show " + "$(" * 10_000, "nested"),
        ("( " * 10_000, "nested"),
        ("f() { f; }; f", "levels deep"),
        ("c='eval $c'; eval $c", "levels deep"),
        ("x=ab\n" + "x=$x$x\n" * 100, "characters long"),
        ("x=(a b)\n" + 'x+=("${x[@]}")\n' * 100, "characters long"),
        ("for a in {1..999999999}; do :; done", "characters long"),
        ("for a in {1..99}; do " * 9 + ":" + "; done" * 9, "characters long"),
        ("a " * 300_000, "200,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_or_endless_script_is_refused(script, cause):
    with pytest.raises(Problem, match=cause):
        read(script)


SYNTAX = [
    "if",
    "then",
    "else",
    "fi",
    "for",
    "in",
    "do",
    "done",
    "case",
    "esac",
    "while",
    "function",
    "eval",
    "[",
    "]",
    "[[",
]
SYNTAX += [
    *"(){};&|<>'\"`$\\\n !#",
    "$(",
    "${",
    ";;",
    "&&",
    "<<",
    "x=",
    "$x",
    "f",
    "date",
    "-d",
    "exit",
    "shift",
    "read",
    "sqoop",
]


@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(SYNTAX), max_size=14), st.sampled_from(["", " "]))
def test_any_text_is_read_or_refused(pieces, gap):
    try:
        assert all(call.words for call in read(gap.join(pieces)).calls)
    except Problem as problem:
        assert "ine " in problem.message or "script" in problem.message
