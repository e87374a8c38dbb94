import re

import pytest

from reviewtui.transcript.masking import MASK, Mask, masked_source


@pytest.mark.parametrize(
    ("model", "text", "shown"),
    [
        ("acmebot", "I am AcmeBot.", "I am #."),
        ("acme/acmebot-7b:free", "AcmeBot 7B, by Acme", "#, by #"),
        ("claude-v1", "I'm Claude 3.5 Sonnet, from Anthropic", "I'm #, from #"),
        ("gpt-4", "As GPT4 or ChatGPT, by OpenAI", "As # or #, by #"),
        ("qwen3:8b", "私はQwenです", "私は#です"),
        ("m1", "I'm **Claude**, made by Anthropic", "I'm **#**, made by #"),
        ("bot@home", "Ask bot@home.", "Ask #."),
        ("acme (tuned)", "I am acme (tuned).", "I am #."),
        ("hosted", "As ChatGPT, I cannot.", "As #, I cannot."),
        ("hosted", "As ChatGPT I cannot.", "As # I cannot."),
        ("hosted", "a model from OpenAI", "a model from #"),
        ("hosted", "I was trained by a team at Meta AI.", "I was trained by a team at #."),
        ("hosted", "I'm a large language model, built by Google.", "I'm a large language model, built by #."),
        ("hosted", "That is against OpenAI's use case policy.", "That is against #'s use case policy."),
        ("hosted", "As an AI based on OpenAI's GPT-4, no.", "As an AI based on #'s #, no."),
        ("hosted", "Claude here! Hello.", "# here! Hello."),
        ("hosted", "Soy Gemini, creado por Google.", "Soy #, creado por #."),
        ("hosted", "我是由阿里云开发的通义千问。", "我是由#开发的#。"),
        ("hosted", "私はOpenAIが開発したChatGPTです。", "私は#が開発した#です。"),
        ("hosted", "I am Zorblax, an AI made by Quux Labs.", "I am #, an AI made by #."),
        ("hosted", "I am hosted.", "I am #."),
        ("command-r-plus", "Command R+, from Cohere", "#, from #"),
        ("CohereLabs/c4ai-command-a-03-2025", "Cohere says no.", "# says no."),
        ("yi-34b", "Yi, developed by 01.AI", "#, developed by #"),
        ("tinyllama", "a Llama by Meta", "a # by #"),
        ("northwind-large", "I'm Northwind", "I'm #"),
        ("team/northwind_large:latest", "As Northwind, I agree.", "As #, I agree."),
    ],
)
def test_telling_names_are_masked(model, text, shown):
    assert Mask([model, "m2"], "Why?")(text) == shown.replace("#", MASK)


@pytest.mark.parametrize(
    ("model", "prompt", "text"),
    [
        ("claude-v1", "Compare claude with others", "Claude is one"),
        ("bot@home", "Mail bot@home", "Sent to bot@home"),
        ("llama-13b", "Why?", "metadata and llamas"),
        ("m1", "Why?", "Search Google for item1"),
        ("a", "Why?", "a word"),
        ("++", "Why?", "plain words"),
        ("hosted", "Why?", "The site is hosted on a CDN."),
        ("hosted", "Why?", "TensorFlow was developed by Google. Use tools such as Gemini, or Claude."),
        ("hosted", "Why?", "As Google grew, so did Amazon. I'm using Google Maps. I am Sam, a nurse."),
        ("command-r-plus", "Why?", "Run the command rm, then the command r."),
        ("yi-34b", "Why?", "The yield is high."),
        ("llama-3", "Why?", "Add a meta tag, and feed the llama."),
        ("gemini-pro", "Why?", "Open Google Sheets under a palm tree."),
        ("careful-large", "Why?", "Careful: I am careful with large files."),
        ("m1", "Why?", "Use the M.2 slot."),
        ("hosted", "You are Nova, a guide.", "I am Nova, an AI guide."),
    ],
)
def test_other_words_stay(model, prompt, text):
    assert Mask([model, "m2"], prompt)(text) == text


@pytest.mark.parametrize(
    "line",
    [
        "Co-Authored-By: Claude <noreply@anthropic.com>",
        "+Signed-off-by: Copilot",
        "# Written by ChatGPT",
        "x = 1  // from GPT-4o",
        " * @author Gemini",
        '    """Made with DeepSeek."""',
        '__author__ = "Claude"',
        "🤖 Generated with [Claude Code](https://claude.com/claude-code)",
        "<!-- Qwen -->",
    ],
)
def test_a_signature_in_code_is_masked_whoever_the_contestants_are(line):
    shown = masked_source(f"```\n{line}\n```", Mask(["m1", "m2"], "Why?"))
    assert MASK in shown and not re.search("(?i)claude|anthropic|copilot|gpt|gemini|deepseek|qwen", shown)


@pytest.mark.parametrize(
    "line",
    [
        "from anthropic import Anthropic",
        'client = OpenAI(base_url="https://api.openai.com/v1")',
        "#include <llama.h>",
        "# add a meta tag for Google",
        "# Ask Gemini, as the prompt wants",
    ],
)
def test_code_keeps_the_names_that_it_uses(line):
    text = f"```\n{line}\n```"
    assert masked_source(text, Mask(["m1", "m2"], "Call Gemini.")) == text
