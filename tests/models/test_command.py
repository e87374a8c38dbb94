"""A command as a model, through the real program and a real shell."""

import signal

import pytest

from tests.models.asking import add_cases, answers, configure, failures
from tests.support import add_answers, add_case, needs_sandbox, run
from tests.terminal import Terminal, eventually

pytestmark = needs_sandbox
KEY = "sk-made-up-0123456789abcdef"


def ask(root, command, *arguments, **options):
    return run(root, "run", "m", "--command", command, *arguments, **options)


@pytest.mark.parametrize(
    "command", ["cat", "cat - {prompt_file}", 'cat "{prompt_file}"', "ls -A; cat >/dev/stdout"]
)
def test_the_prompt_arrives_as_text_in_an_empty_folder(tmp_path, command):
    prompt = f"$(touch {tmp_path}/ran) `id` 'a' \"b\" {{prompt_file}} \\n é\n\nend"
    add_case(tmp_path, "a", prompt=prompt)
    (temporary := tmp_path / "a b").mkdir()
    ask(tmp_path, command, env={"TMPDIR": str(temporary)})
    answer = answers(tmp_path)["a"]
    assert (answer.text, answer.settings, answer.cost) == (prompt, {"command": command}, None)
    assert not (tmp_path / "ran").exists() and not list(temporary.iterdir())


def test_system_prompts_and_earlier_turns_are_carried_and_tools_are_not(tmp_path):
    add_case(tmp_path, "a", prompt="One?", system="Case.", follow_ups=["Two?"])
    add_case(tmp_path, "b", tools=[{"name": "t", "description": "T.", "run": "true"}])
    done = ask(
        tmp_path,
        "if [ -e first ]; then cat first -; else cat >first; echo 1; fi",
        "--system",
        "Own.",
        expect=1,
    )
    assert "Not asked of m: b: a command cannot call a case's tools." in done.stderr
    text = answers(tmp_path)["a"].text
    assert text.startswith("Own.\n\nCase.\n\nOne?Own.\n\nCase.\n\n")
    assert text.endswith("<user>\nOne?\n</user>\n\n<assistant>\n1\n</assistant>\n\n<user>\nTwo?\n</user>")


def test_a_failure_keeps_the_end_of_its_errors_and_no_key_is_kept(tmp_path):
    add_cases(tmp_path, "bad", "good")
    typed = "typed-0123456789abcdef"
    command = f"OTHER_TOKEN={typed}; echo $MY_API_KEY $OTHER_TOKEN; grep -q good || "
    command += "{ seq 99999 >&2; echo no $MY_API_KEY >&2; exit 3; }"
    done = ask(tmp_path, command, env={"MY_API_KEY": KEY}, expect=1)
    cause = failures(tmp_path)["bad"]
    assert cause.startswith("The command failed with exit code 3: …") and cause.endswith("99999 no [key].")
    assert {name: each.text for name, each in answers(tmp_path).items()} == {"good": "[key] [key]"}
    kept = done.stdout + done.stderr + "".join(p.read_text() for p in tmp_path.rglob("*") if p.is_file())
    assert KEY not in kept and typed not in kept


def test_a_missing_program_stops_the_model_and_endless_output_fails(tmp_path):
    add_cases(tmp_path, "a")
    assert "Stopped m: The command cannot be run" in ask(tmp_path, "./no-such-agent", expect=1).stderr
    assert not failures(tmp_path)
    ask(tmp_path, "yes", expect=1)
    assert "over the limit of 20 MB" in failures(tmp_path)["a"]


def test_unread_input_and_a_background_process_hold_nothing_up(tmp_path, sleeper):
    add_case(tmp_path, "a", prompt="word " * 100_000)
    ask(tmp_path, f"setsid {sleeper.command} & echo done")
    assert answers(tmp_path)["a"].text == "done" and sleeper.has_ended()


def test_a_timeout_ends_the_whole_group(tmp_path, sleeper):
    add_cases(tmp_path, "a")
    command = f"trap '' TERM; {sleeper.command} & echo started; wait"
    for seconds in (0.3, 3, 30):  # A busy machine may need longer to start it.
        configure(tmp_path, m={"command": command, "timeout": seconds})
        run(tmp_path, "run", "m", "--trust-commands")
        if (answer := answers(tmp_path)["a"]).text:
            break
    assert (answer.text, answer.finish_reason) == ("started", "timeout") and sleeper.has_ended()


@pytest.mark.parametrize("flags", [(), ("--no-sandbox",)])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_it_ends_when_reviewtui_does_and_leaves_no_folder(tmp_path, sleeper, number, flags):
    add_cases(root := tmp_path / "work", "a")
    (temporary := tmp_path / "tmp").mkdir()
    arguments = ("run", "m", "--command", f"{sleeper.command} & wait", *flags)
    with Terminal(root, *arguments, env={"TMPDIR": str(temporary)}) as terminal:
        terminal.wait_until(sleeper.is_running)
        terminal.process.send_signal(number)
        assert terminal.exit_code() == (-9 if number == signal.SIGKILL else 130)
    assert sleeper.has_ended() and eventually(lambda: not list(temporary.iterdir()))
    assert not failures(root) and not answers(root)


def test_its_thinking_is_reasoning(tmp_path):
    add_cases(tmp_path, "a")
    ask(tmp_path, "printf '<think>Perhaps 5.</think>\\n4'")
    assert (answers(tmp_path)["a"].text, answers(tmp_path)["a"].reasoning) == ("4", "Perhaps 5.")


def test_a_written_command_runs_only_once_its_exact_text_is_agreed_to(tmp_path):
    add_cases(tmp_path, "a")
    configure(tmp_path, m={"command": f"touch {tmp_path}/ran; echo one"})
    run(tmp_path, "run", "m", "--dry-run", "--trust-commands")
    assert "--trust-commands" in run(tmp_path, "run", "m", "--no-sandbox", expect=2).stderr
    for reply, code in (("no", 2), ("yes", 0)):
        assert not (tmp_path / "ran").exists()
        with Terminal(tmp_path, "run", "m", size=(300, 24)) as terminal:
            terminal.wait_for("yes / no")
            assert "ran; echo one\n" in "\n".join(line.rstrip() for line in terminal.text.split("\n"))
            terminal.send(f"{reply}\n")
            assert terminal.exit_code() == code
    assert "stale" not in run(tmp_path, "run", "m", "--repeats", 2).stderr
    configure(tmp_path, m={"command": "echo two"})
    assert (
        "2 of them in place of a stale answer" in run(tmp_path, "run", "m", "--repeats", 3, expect=2).stderr
    )


def test_a_budget_is_refused_unless_the_command_is_free(tmp_path):
    add_cases(tmp_path, "a", "b")
    assert "--max-cost cannot hold" in ask(tmp_path, "cat", "--max-cost", 1, expect=2).stderr
    configure(tmp_path, m={"command": "cat", "price": {"input": 0, "output": 0}})
    ask(tmp_path, "cat", "--max-cost", 1)
    assert [answer.cost for answer in answers(tmp_path).values()] == [0, 0]


def test_a_command_can_judge(tmp_path):
    add_cases(tmp_path, "a")
    add_answers(tmp_path, {"a": {"m": "Because."}})
    configure(tmp_path, j={"command": f"cat >{tmp_path}/asked; echo unsure"})
    run(tmp_path, "judge", "j", expect=2)
    assert not (tmp_path / "asked").exists()
    assert "1 could not be read" in run(tmp_path, "judge", "j", "--trust-commands", expect=1).stdout
    assert "Because." in (tmp_path / "asked").read_text()
