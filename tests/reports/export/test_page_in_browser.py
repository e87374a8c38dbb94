"""The HTML export as Chromium lays it out."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from reviewtui.text import visible
from tests.benchmarks.reports import write_scored
from tests.pictures import add_pictured_case
from tests.support import add_answers, run, write

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
ANSWERS = {
    "m1": "\n**List<String>** 2*3*4 </script><script>document.title='ran'</script>\n<img src=x.png>\u202e\0",
    "m2": f"![x](x.png) $x^2$ {'w' * 400}\n|a|b|\n|-|-|\n|{'1' * 200}|2|\n```python\nx = '{'y' * 300}'\n```",
}
# The page allows no script, so another page measures it in frames of two widths.
PROBE = """<iframe src=page.html width=1400 height=4000></iframe>
<iframe src=page.html width=390 height=4000></iframe><pre></pre><script>
onload = () => document.querySelector("pre").textContent = JSON.stringify([0, 1].map(index => {
  const page = frames[index].document, all = selector => [...page.querySelectorAll(selector)];
  const folded = all(".answer").filter(each => each.checkVisibility()).length;
  all(".case").forEach(each => each.open = true);
  const shown = all(".body .text")[0].innerText;
  page.querySelector("#typed").click();
  const script = page.createElement("script");
  script.textContent = "document.title = 'ran'";
  page.body.append(script);
  return {
    folded, shown, typed: all(".body .text")[0].innerText, title: page.title,
    texts: all(".body .text").map(each => each.textContent),
    rows: new Set(all(".answer").map(each => each.getBoundingClientRect().top)).size,
    spills: all("html, .answer, .text, .overview .scroll, .topic .scroll")
      .filter(each => each.scrollWidth > each.clientWidth).length,
    images: all("img").map(each => each.naturalWidth),
  };
}));
</script>"""
PHONE = """<iframe src=page.html width=360 height=4000></iframe><pre></pre><script>onload = () => {
  const cells = [...frames[0].document.querySelectorAll(".topic td, .overview td, .results .chip")];
  const outside = cells.filter(each => each.getBoundingClientRect().right > 360);
  document.querySelector("pre").textContent = JSON.stringify([cells.length, outside.length]);
}</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
def test_the_page_on_a_desk_and_on_a_phone(tmp_path):
    add_pictured_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": ANSWERS})
    desk, phone = measured(tmp_path, PROBE)
    assert (desk["rows"], phone["rows"]) == (1, 2)
    for seen in (desk, phone):
        assert seen["texts"] == list(map(visible, ANSWERS.values()))
        assert "List<String> 2*3*4 </script>" in seen["shown"] and "**List<String>**" in seen["typed"]
        assert seen["title"] != "ran"
        assert (seen["folded"], seen["spills"], seen["images"]) == (0, 0, [40])


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
def test_a_phone_shows_each_of_six_models_without_scrolling_sideways(tmp_path):
    write_scored(tmp_path, 8, 6, categories=2)
    cells, outside = measured(tmp_path, PHONE)
    assert cells > 100 and outside == 0


def measured(tmp_path, source):
    run(tmp_path, "export", "page.html", "--format", "html", "--reveal", "--history")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    probe = write(tmp_path / "probe.html", source).as_uri()
    command = [CHROMIUM, *FLAGS.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}", probe]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    return json.loads(unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
