import random

from harness.masking import Mask, MaskedStream


def test_secret_looking_variables_and_url_passwords_are_masked_and_ordinary_ones_are_not():
    env = {
        "OPENAI_API_KEY": "sk-abcdef",
        "DATABASE_URL": "postgres://app:s3cr3t-pw@db/app",
        "SSH_AUTH_SOCK": "/run/agent.sock",
        "TOKENIZERS_PARALLELISM": "false",
        "KEYBOARD": "dvorak",
    }
    assert (
        Mask.of(env)(" ".join(env.values())) == "*** postgres://app:***@db/app /run/agent.sock false dvorak"
    )


def test_a_secret_is_masked_wherever_the_chunks_are_cut():
    mask = Mask().including(["abcabd", "cabdabx"])
    for seed in range(300):
        chance = random.Random(seed)
        data = "".join(chance.choices(["a", "b", "c", "abcabd", "cabdabx", "abc"], k=12)).encode()
        cuts = sorted(chance.sample(range(len(data) + 1), 5))
        stream = MaskedStream(mask)
        parts = [
            stream.feed(data[start:end]) for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)
        ]
        assert b"".join([*parts, stream.close()]).decode() == mask(data.decode()), seed


def test_a_password_that_is_an_everyday_word_garbles_nothing():
    mask = Mask.of({"DATABASE_URL": "postgres://user:pass@localhost/x", "POSTGRES_PASSWORD": "postgres"})
    assert mask('{"verdict": "pass", "file": "postgres/a"}') == '{"verdict": "pass", "file": "postgres/a"}'


def test_lines_that_are_masked_alike_do_not_get_each_others_secret():
    mask, plan = Mask(("first-one", "second-one")), "a: first-one\na: second-one\nb: first-one"
    assert mask.undone(mask(plan), plan) == "a: ***\na: ***\nb: first-one"
