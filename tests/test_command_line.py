"""Usage, help, completion and progress."""

import contextlib
import json
import os
import pty
import socket
import subprocess

import pytest

JOB = ("cql://127.0.0.1:1/a", "cql://127.0.0.1:1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no verb"),
        (["move", *JOB], "plan, schema, copy"),
        (["copy", JOB[0]], "TARGET"),
        (["copy", "host/keyspace", JOB[1]], "cql://"),
        (["copy", *JOB, "--rat", "5"], "no option --rat"),
        (["copy", *JOB, "--rate", "fast"], "--rate"),
        (["copy", *JOB, "--rate", "nan"], "--rate"),
        (["copy", *JOB, "--memory", "1MiB"], "64MiB"),
        (["copy", *JOB, "--tokens", "5:-5"], "FROM below TO"),
        (["copy", *JOB, "--max-rejects", "-1"], "--max-rejects"),
        (["copy", *JOB, "--write-time", "2020-01-01 10:00:00"], "zone"),
        (["copy", *JOB, "--target-consistency", "any"], "LOCAL_QUORUM"),
        (["copy", *JOB, "--job", "../x"], "--job"),
        (["copy", *JOB, "--source-ca", "missing.pem"], "missing.pem"),
        (["schema", *JOB, "--diff", "--apply"], "excludes"),
        (["copy", "missing.yaml"], "missing.yaml"),
    ],
)
def test_bad_usage_exits_2(ferry, arguments, cause):
    result = ferry.run(*arguments, expect=2)
    assert cause in result.stderr
    assert not result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["cql://me:hunter2@h/a", JOB[1]],
        ["cql://me:hunter2@h/a"],
        [*JOB, "--password=hunter2"],
        [*JOB, "hunter2"],
        ["me:hunter2@h"],
    ],
)
def test_a_password_on_the_command_line_is_not_repeated(ferry, arguments):
    result = ferry.copy(*arguments, expect=2)
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tabels: [a]", "job.yaml:3: there is no setting 'tabels'"),
        ("rate: fast", "job.yaml:3: --rate"),
        ("tables:\n  - from: a\n    colums: x", "job.yaml:5: a table takes"),
        ("rate: 1\nrate: 2", "job.yaml:4: 'rate' is given twice"),
        ("tables: [a", "job.yaml:"),
    ],
)
def test_job_file_errors_give_the_line(ferry, text, cause):
    (ferry.folder / "job.yaml").write_text(f"source: {JOB[0]}\ntarget: {JOB[1]}\n{text}\n")
    assert cause in ferry.run("copy", "job.yaml", expect=2).stderr


def test_nothing_listening_fails_at_once(ferry):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        result = ferry.copy(f"cql://{address}/a", f"cql://{address}", expect=1)
    assert f"cannot connect to the source: {address}: Connection refused" in result.json["error"]
    assert json.loads(result.stderr)["event"] == "error"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("co", "copy completion"),
        ("copy --max", "--max-rejects"),
        ("schema --di", "--diff"),
        ("copy --target-consistency LOCAL_Q", "LOCAL_QUORUM"),
    ],
)
def test_bash_completion(ferry, line, expected):
    script = ferry.run("completion", "bash").stdout
    script += f'COMP_WORDS=(cqlferry {line}); COMP_CWORD={len(line.split())}; _cqlferry; echo "${{COMPREPLY[*]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout.strip() == expected


def test_progress_is_bars_on_a_terminal_and_lines_elsewhere(old, new, ks, ferry):
    url = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v int)")
    old.fill(f"INSERT INTO {ks}.t (k, v) VALUES (?, 1)", [(k,) for k in range(3000)])
    plain = ferry.run("copy", url, new.url, "--rate", 500)
    assert "rows/s, ETA" in plain.stderr
    assert "\x1b" not in plain.stderr
    assert plain.stdout.splitlines()[1].split() == [f"{ks}.t", "3,000", "3,000", "0", "0"]

    screen, terminal = pty.openpty()
    process = ferry.start("copy", url, new.url, "--rate", 2000, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            shown += chunk
    ferry.finish(process)
    assert all(part in shown.decode() for part in (f"{ks}.t  █", "░", "rows/s, ETA", "waiting: held to --rate"))
