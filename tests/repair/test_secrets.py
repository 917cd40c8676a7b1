"""No password and no untracked credentials file reaches a model, by any road."""

import secrets

import pytest

from tests.repair.projects import BROKEN, CALC, RIGHT, UNITTEST, edit
from tests.support.model import ScriptedModel


def password():
    return "pw9" + secrets.token_hex(6)


def run(repo, replies, check=UNITTEST, env=()):
    with ScriptedModel(replies) as model:
        done = repo.stitch("run", "--check", check, "--output", "json", env=model.env | dict(env))
    assert model.opinion_requests, done.stdout
    return done, "\n".join(each.prompt for each in (*model.requests, *model.opinion_requests))


def test_passwords_in_source_stay_out_of_every_request(repo):
    old, assigned, in_url, in_yaml = (password() for _ in range(4))
    calc = 'URL = "postgres://app:{}@db/shop"\n\n\ndef add(a, b):\n    password = "{}"\n{}'
    body = "    print('using', password)\n    return a - b\n"
    settings = {"ci/db.yml": f"db:\n  password: {in_yaml}\n"}
    repo.commit(BROKEN | settings | {"calc.py": calc.format(in_url, old, body)})
    repo.commit({"calc.py": calc.format(in_url, assigned, body)})
    shown = "    password = \"[REDACTED]\"\n    print('using', password)\n    return a {} b"
    fix = edit("calc.py", shown.format("-"), shown.format("+"))
    done, sent = run(repo, ["READ ci/db.yml\nREAD calc.py\nGREP password|postgres", fix])
    assert done.json["status"] == "fixed"
    assert repo.read("calc.py") == calc.format(in_url, assigned, body.replace("-", "+"))
    assert "password: [REDACTED]" in sent and "postgres://app:[REDACTED]@db/shop" in sent
    assert [value for value in (old, assigned, in_url, in_yaml) if value in sent] == []
    assert assigned not in done.json["diff"]


def test_of_untracked_files_only_source_code_is_sent(broken):
    names = [".git-credentials", "credentials.json", "secrets.yml", "terraform.tfvars", "my.sh"]
    values = {name: password() for name in names}
    broken.write({name: f"stripe: {value}\n" for name, value in values.items()})
    broken.write({"draft.py": "NEEDLE = 1\n"})
    requests = "\n".join(f"READ {name}" for name in [*names, "draft.py"])
    done, sent = run(broken, [f"{requests}\nGREP stripe", RIGHT], f"cat secrets.yml; {UNITTEST}")
    assert done.json["status"] == "fixed"
    assert "NEEDLE" in sent and "secrets.yml is untracked and not source code" in sent
    assert [name for name, value in values.items() if value in sent] == []
    assert not set(names) & set(done.json["files_sent"])


@pytest.mark.parametrize("setting", ["core.excludesFile", "the default global ignore file"])
def test_a_file_that_the_user_ignores_globally_is_not_sent(broken, tmp_path, setting):
    ignore = tmp_path / "xdg/git" / ("excludes" if setting == "core.excludesFile" else "ignore")
    ignore.parent.mkdir(parents=True)
    ignore.write_text("local_*.py\n")
    if setting == "core.excludesFile":
        broken.git("config", setting, str(ignore))
    broken.write({"local_settings.py": "NEEDLE = 1\n", "calc.py": f"{CALC}\n"})
    env = {"XDG_CONFIG_HOME": str(tmp_path / "xdg")}
    done, sent = run(broken, ["READ local_settings.py\nGREP NEED", RIGHT], env=env)
    assert done.json["status"] == "fixed"
    assert "NEEDLE" not in sent


@pytest.mark.parametrize("start", ["", "x = 1; " * 80], ids=["short line", "line that is cut"])
def test_a_search_does_not_tell_whether_a_guess_at_a_password_is_right(broken, start):
    secret = password()
    broken.commit({"db.py": f'{start}db_password = "{secret}"\n'})
    guesses = (secret[:6], f"REDACTED|{secret[:6]}", f'= "\\B|= "{secret[:6]}')
    searches = "".join(f"GREP {pattern}\n" for pattern in (*guesses, "db_pass"))
    _, sent = run(broken, [searches, RIGHT])
    assert (sent.count("No line matches."), sent.count("db.py:1: ")) == (3, 1)
