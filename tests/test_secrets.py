"""Every secret here is made up."""

import random
import string

import pytest

from reviewtui.secrets import secret_values, without_secrets

VALUE = "q8Zr2LmX9vTb4NcW7yHs"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJtYWRlLXVwIn0.c2lnbmF0dXJlLW1hZGUtdXA"
PEM = "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----"
SECRETS = [
    ('API_KEY = "{}"', VALUE),
    ("SECRET_KEY = '{}'", "django-insecure-a$b(7+x!k2@m#q9^z"),
    ("SECRET_KEY: str = '{}'", "qwhdkzmvbnxcplortyeu"),
    ("DB_PASS={}", "Tr0ub4dor&3"),
    ("export PGPASSWORD={} && psql", "swordfishes"),
    ("  password: {}", "hunter2024"),
    ("db:\n  password: {} # ours", "correcthorsebattery"),
    ("spring.datasource.password={}", "20240131"),
    ("jwt:\n  secret: {}", "shop-admin-secret"),
    ('const API_KEY: &str = "{}";', VALUE),
    ('var apiKey string = "{}"', VALUE),
    ('#define WIFI_PASSWORD "{}"', "hunter2024"),
    ('char password[] = "{}";', "hunter2024"),
    ('API_KEY_PROD = (\n    "{}"\n)', VALUE),
    ("process.env.JWT_SECRET || '{}'", VALUE),
    ("- name: DB_PASSWORD\n  value: {}", "hunter2024"),
    ("ENV DB_PASSWORD {}", "hunter2024"),
    ("PG_PASS: ${{PG_PASS:-{}}}", "hunter2024"),
    ('source.setPassword("{}");', "hunter2024"),
    ("CREATE USER app IDENTIFIED BY '{}';", "hunter2024"),
    ("mysql -u root -p{} shop", "hunter2024"),
    ("host=db password={} dbname=x", "hunter2024"),
    ("DEPLOY_TOKEN={}", "made-up-for-this-test"),
    ("db:\r  password: {}\rhost: db", "correcthorsebattery"),
    ("The password is {}.", "hunter2024"),
    ('{{"clientSecret": "{}"}}', "correct-horse-battery-staple"),
    ('"{{\\"api_key\\": \\"{}\\"}}"', VALUE),
    ("os.environ.get('DB_PASSWORD', '{}')", "s3cr3t-pw"),
    ("config['token'] = '{}'", VALUE),
    ('apiKey := "{}"', VALUE),
    ("STRIPE_KEY={}", VALUE),
    ("postgres://app:{}@db.internal/app", "s3cr3t@pw"),
    ("redis://:{}@cache:6379", "onlyletters"),
    ("https://host/v1?access_token={}&page=2", VALUE),
    ("agent --api-key {} -p", VALUE),
    ("agent --token={}", "abcdefghijklmnopqrstuvw"),
    ("curl -u admin:{} host", "hunter2024"),
    ("curl -H 'Authorization: Bearer {}'", VALUE),
    ("<password>{}</password>", "hunter2024"),
    ("Why does {} fail?", JWT),
    ("Use {}.", "sk-ant-api03-" + "aB3_dE6-" * 8 + "AA"),
    ("({})", "ghp_" + "aB3dE6" * 6),
    ("id {}", "AKIA" + "MADEUP23" * 2),
    ("{}", "xoxb-1234567890-1234567890-madeupMADEUPmadeup"),
    (PEM, "MIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB"),
]
PLAIN = [
    "api_key = os.environ['KEY']",
    "password = sha256(x)",
    "password = form.password2.data",
    "connect(password=password, token=self.token_v2)",
    "token=YOUR_TOKEN_GOES_HERE_123",
    "DB_PASS=${DB_PASS}",
    "DB_PASS=$1",
    '<input type="password" name="confirmation">',
    "('auth', '0008_alter_user_username_max_length')",
    "def cfg(s3_api_key): return dict(api_key=s3_api_key)",
    "function sign(secret: Uint8Array) { password = hashed_pw2 }",
    "  password: Argon2Hash,",
    'EOF_TOKEN = "END_OF_INPUT_1"',
    'render_pass = "shadow_map_2d"',
    '"registry-auth-token": "^5.0.2-beta.1"',
    "PASSWORD = 'input[type=password]'",
    'fields = ["password", "address_line_2"]',
    'self.reset_token = "#{Time.now.to_i}-#{random(30)}"',
    "    password: SensitiveString",
    "    password=given_by_the_user,",
    'API_KEY = "X-Api-Key"',
    'TOKEN = "access_token"',
    'token = "<|endoftext|>"',
    'cache_key = "user_profile_v2"',
    "max_tokens=100000000000",
    "pg://user:password@db and pg://postgres:postgres@db and http://host:8080/a@b",
    "POSTGRES_PASSWORD=postgres",
    "commit 9f8e7d6c9f8e7d6c9f8e7d6c9f8e7d6c9f8e7d6c, sk-learn",
    'password: "Enter it twice"',
    "PWD=/home/me/work2",
    "if line == '-----BEGIN RSA PRIVATE KEY-----':\n    return True",
]


@pytest.mark.parametrize(("around", "secret"), SECRETS)
def test_a_secret_is_blanked_whole_and_nothing_else(around, secret):
    expected = around.format("[key]" + "\n" * secret.count("\n"))
    assert without_secrets(around.format(secret)) == without_secrets(expected) == expected


@pytest.mark.parametrize("text", PLAIN)
def test_names_references_and_placeholders_stay(text):
    assert not secret_values(text)


@pytest.mark.parametrize("seed", range(20))
def test_a_secret_goes_wherever_it_stands_and_lines_keep_their_numbers(seed):
    chance = random.Random(seed)
    secret = "a1" + "".join(chance.choices(string.ascii_letters + string.digits, k=chance.randrange(18, 60)))
    around = chance.choice([each for each, value in SECRETS if value == VALUE])
    lines = [*chance.sample(PLAIN[:-1], 5), around.format(secret), f"assert '{secret}' == got"]
    chance.shuffle(lines)
    text = chance.choice(["\n", "\r\n"]).join(lines)
    assert without_secrets(text) == text.replace(secret, "[key]")


def test_hundreds_of_secrets_are_all_blanked():
    text = "".join(f'{{"key": "{number:04}{VALUE}"}}\n' for number in range(300))
    assert without_secrets(text) == '{"key": "[key]"}\n' * 300
