import base64
import json

import pytest

from reviewtui.models.client import refusal_in
from tests.endpoint import Server, error, in_turn
from tests.pictures import add_pictured_case, picture
from tests.support import add_answers, add_case, run, write

DATA = base64.b64encode(picture()).decode()
URL = f"data:image/png;base64,{DATA}"


def is_stored(root, text):
    return any(text in path.read_text() for path in (root / "store").rglob("*") if path.is_file())


def test_images_go_with_the_first_turn_and_are_not_stored(tmp_path):
    add_pictured_case(tmp_path, follow_ups=["Sure?"])
    with Server() as server:
        for _ in range(2):
            run(tmp_path, "run", "m", "--base-url", server.url)
        first, _, second = server.bodies[1]["messages"]
        assert first["content"] == [
            {"type": "image_url", "image_url": {"url": URL}},
            {"type": "text", "text": "Why?"},
        ]
        assert second["content"] == "Sure?" and len(server.bodies) == 2
        write(tmp_path / "cases/seen.png", picture("blue"))
        run(tmp_path, "run", "m", "--base-url", server.url)
        assert len(server.bodies) == 4
    assert is_stored(tmp_path, "Sure?") and not is_stored(tmp_path, DATA[:20])


@pytest.mark.parametrize(
    ("api", "part"),
    [
        (
            "anthropic",
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}},
        ),
        ("responses", {"type": "input_image", "image_url": URL}),
    ],
)
def test_each_protocol_gets_its_own_form_and_an_echo_is_not_stored(tmp_path, api, part):
    add_pictured_case(tmp_path)
    with Server(lambda body: error(400, f"Bad: {body.get('messages') or body['input']}")) as server:
        run(tmp_path, "run", "m", "--base-url", server.url, "--api", api, expect=1)
    (body,) = server.bodies
    assert part.items() <= body.get("messages", body.get("input"))[0]["content"][0].items()
    assert is_stored(tmp_path, "Bad: ") and not is_stored(tmp_path, DATA[:20])


@pytest.mark.parametrize(
    "refusal",
    [
        error(500, "image input is not supported - hint"),
        error(404, "No endpoints found that support image input"),
    ],
)
def test_a_refusal_is_missing_data_and_stops_only_images(tmp_path, refusal):
    for case_id in "ac":
        add_pictured_case(tmp_path, case_id)
    add_case(tmp_path, "b")
    with Server(lambda body: refusal if DATA in json.dumps(body) else "Yes.") as server:
        done = run(tmp_path, "run", "m", "--base-url", server.url, "--concurrency", 1, expect=1)
    assert len(server.bodies) == 2 and "1 new answer, 2 failed" in done.stdout
    for command in ("status", "scorecard"):
        assert "takes no images" in " ".join(run(tmp_path, command).stdout.split())


def test_a_model_known_to_take_none_is_not_asked(tmp_path):
    add_pictured_case(tmp_path)
    with Server() as server:
        write(tmp_path / "reviewtui.yaml", f"models:\n  m: {{base_url: '{server.url}', images: false}}\n")
        run(tmp_path, "run", "m", expect=1)
    assert not server.bodies and is_stored(tmp_path, "it has 'images: false'")
    assert "cannot hold a case's images" in run(tmp_path, "run", "web", "--paste", "--dry-run").stderr


def test_a_command_is_not_run_without_the_image(tmp_path):
    add_pictured_case(tmp_path)
    run(tmp_path, "run", "m", "--command", f"touch {tmp_path}/ran", expect=1)
    assert is_stored(tmp_path, "takes no images: it is a command") and not (tmp_path / "ran").exists()


def test_each_case_is_shown_with_its_own_cause(tmp_path):
    add_pictured_case(tmp_path, "a")
    for case_id in "bc":
        add_case(tmp_path, case_id)
    script = in_turn(error(400, "m is not a multimodal model"), error(400, "Too long"), "Yes.")
    with Server(script) as server:
        run(tmp_path, "run", "m", "--base-url", server.url, "--concurrency", 1, expect=1)
    card = run(tmp_path, "scorecard").stdout
    assert "to a: This model takes no images" in card and "to b: HTTP 400: Too long" in card


def test_the_judge_sees_the_image_and_is_asked_again_when_it_changes(tmp_path):
    add_pictured_case(tmp_path)
    add_answers(tmp_path, {"seen": {"m": "Red."}})
    verdict = json.dumps({"criteria": [{"number": 1, "reason": "So.", "met": True}], "inventions": []})
    with Server(lambda body: verdict) as server:
        for colour in ("red", "red", "blue"):
            write(tmp_path / "cases/seen.png", picture(colour))
            run(tmp_path, "judge", "j", "--base-url", server.url)
    assert [URL in json.dumps(body) for body in server.bodies] == [True, False]
    assert is_stored(tmp_path, "1 image, attached") and not is_stored(tmp_path, DATA[:20])


@pytest.mark.parametrize(
    ("said", "takes_none"),
    [
        ("this model does not support image input (ref: b8)", True),
        ("Multimodal data provided, but model does not support multimodal requests.", True),
        ("this model is missing data required for image input", True),
        ("qwen is not a multimodal model", True),
        ("Invalid content type. image_url is only supported by certain models.", True),
        ("messages[0].content must be a string", True),
        ("messages[4]: unknown variant `image_url`, expected `text` at line 1", True),
        ("The model does not support image/gif", False),
        ("This model does not support images larger than 5 MB", False),
        ("You uploaded an unsupported image.", False),
        ("At most 1 image(s) may be provided in one request.", False),
    ],
)
def test_a_refusal_of_one_image_is_not_one_of_all(said, takes_none):
    assert bool(refusal_in(f"HTTP 400: {said}")) == takes_none
