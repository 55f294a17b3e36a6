import io
import stat

import httpx
import pytest

from cbr.web.accounts import ROLES, Accounts
from cbr.web.sessions import MOST_FAILURES

CASE = {"diagnosis": "seal leak", "codes": "E101"}
PASSWORD = "correct horse"


def bearer(plant, role):
    accounts = Accounts(plant)
    accounts.add(f"the {role}", role, None)
    return {"Authorization": f"Bearer {accounts.new_token(f'the {role}')}"}


def test_only_the_servers_own_names_are_answered(web):
    for host in ("localhost:9000", "[::1]:80", "127.0.0.1"):
        assert web.get("/api/cases", headers={"Host": host}).status_code == 200
    for host in (
        "other.example",
        "127.0.0.1.other.example",
        "localhost@other.example",
        "127.0.0.2",
    ):
        reply = web.get("/", headers={"Host": host})
        assert reply.status_code == 400
        assert "plant.db" not in reply.text


def test_another_site_can_change_nothing(web):
    own = str(web.base_url).rstrip("/")
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "127.0.0.9"},
    ):
        assert web.post("/api/cases", json=CASE, headers=headers).status_code == 403
    assert web.post("/api/cases", json=CASE, headers={"Origin": own}).json()["id"] == 37
    assert "default-src 'self'" in web.get("/").headers["Content-Security-Policy"]


def test_no_request_names_a_file_on_the_server(web, wav, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.wav").write_bytes(wav(100))
    for path in (str(tmp_path / "own.wav"), "own.wav", f"../{tmp_path.name}/own.wav"):
        for field in ("recording", "series", " Recording "):
            table = {"table": ("t.csv", f"diagnosis,{field}\nhum,{path}\n".encode())}
            for reply in (
                web.post("/api/diagnose", json={field: path}),
                web.post("/api/cases", data={"diagnosis": "hum", field: path}),
                web.patch("/api/cases/1?revision=1", json={field: path}),
                web.post("/api/import", files=table),
            ):
                assert reply.status_code == 400
                assert "upload" in reply.json()["detail"].lower()


def test_uploads_are_limited_whether_or_not_they_state_their_size(serve, plant):
    web = serve(plant, upload_megabytes=1)
    request = web.build_request("POST", "/api/diagnose", files={"series": b"1\n" * 510_000})
    assert web.send(request).status_code == 413
    kind = {"Content-Type": request.headers["Content-Type"]}
    streamed = web.post("/api/diagnose", content=iter([request.read()]), headers=kind)
    assert (streamed.status_code, "1 MB" in streamed.json()["detail"]) == (413, True)


@pytest.mark.parametrize("option", [("--host", "127.0.0.2"), ("--allow-host", "cbr.example")])
def test_any_other_address_needs_accounts(cli, plant, option):
    assert "cbr users add" in cli("serve", plant, *option, fails=True).err


def test_serving_makes_no_base_and_names_a_busy_port(cli, web, plant, tmp_path):
    assert "--new" in cli("serve", "typo.db", fails=True).err
    assert not (tmp_path / "typo.db").exists()
    assert "--port" in cli("serve", plant, "--port", web.base_url.port, fails=True).err


def test_the_command_serves_with_the_accounts_of_cbr_users(cli, plant, serve_command):
    cli("users", "add", plant, "logger", "--no-password")
    [made] = cli("users", "token", plant, "logger", "--json").json
    with httpx.Client(base_url=serve_command(plant), timeout=120, trust_env=False) as web:
        assert web.base_url.host == "127.0.0.1"
        assert web.post("/api/cases", json=CASE).status_code == 401
        web.headers["Authorization"] = f"Bearer {made['token']}"
        assert web.post("/api/cases", json=CASE).status_code == 201
        assert web.get("/api/history").json()[0]["author"] == "logger"
        cli("users", "revoke", plant, "logger")
        assert web.get("/api/history").status_code == 401


def test_a_shared_server_shows_a_stranger_nothing(serve, plant):
    token = bearer(plant, "viewer")
    web = serve(plant, host="127.0.0.2", names=("cbr.example",))
    for host, status in {"cbr.example": 200, "127.0.0.3:80": 200, "other.example": 400}.items():
        assert web.get("/api/cases", headers=token | {"Host": host}).status_code == status
    for path, operations in web.get("/openapi.json", headers=token).json()["paths"].items():
        assert {web.request(method, path).status_code for method in operations} == {401}
    assert web.get("/cases?page=2").headers["Location"] == "/sign-in?next=%2Fcases%3Fpage%3D2"
    assert "plant.db" not in web.get("/sign-in").text
    Accounts(plant).path.unlink()
    assert web.get("/api/cases").status_code == 401


def test_each_role_may_do_its_own_work_only(serve, plant):
    tokens, web = {role: bearer(plant, role) for role in ROLES}, serve(plant)
    for least, method, path, body in [
        ("viewer", "GET", "/api/cases/1", None),
        ("technician", "POST", "/api/diagnose?keep=true", CASE),
        ("technician", "POST", "/api/cases", CASE),
        ("maintainer", "PATCH", "/api/cases/1?revision=1", {"Case State": "retired"}),
        ("maintainer", "DELETE", "/api/cases/2?revision=1", None),
        ("maintainer", "POST", "/api/undo", None),
    ]:
        for role in ROLES:
            reply = web.request(method, path, json=body, headers=tokens[role])
            allowed = ROLES.index(role) >= ROLES.index(least)
            assert reply.is_success if allowed else reply.status_code == 403, (role, path)


def test_a_viewer_can_ask_but_change_nothing(serve, plant):
    token, web = bearer(plant, "viewer"), serve(plant)
    assert web.post("/api/diagnose", json=CASE, headers=token).json()["query_id"] is None
    for path, operations in web.get("/openapi.json", headers=token).json()["paths"].items():
        for method in operations.keys() - {"get"} if path != "/api/diagnose" else ():
            assert web.request(method, path, headers=token).status_code == 403, path
    page = web.post("/diagnose", data={"codes": "E101"}, headers=token).text
    assert "seal leak" in page and "not kept" in page and "data:image/svg+xml" in page
    assert web.get("/api/queries", headers=token).json() == []


def test_signing_in_and_out(serve, plant, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\nanother password\n"))
    cli("users", "add", plant, "Ana")
    web, ana = serve(plant), {"name": "ana", "password": PASSWORD}
    reply = web.post("/sign-in?next=//other.example", data=ana)
    assert reply.headers["Location"] == "/"
    assert "HttpOnly" in reply.headers["Set-Cookie"]
    web.post("/api/cases", json=CASE)
    assert web.get("/api/history").json()[0]["author"] == "Ana"
    cookies = dict(web.cookies)
    web.post("/sign-out")
    web.cookies = cookies
    assert web.get("/api/cases").status_code == 401

    web.cookies.clear()
    assert web.post("/sign-in?next=/cases", data=ana).headers["Location"] == "/cases"
    cli("users", "role", plant, "ana", "viewer")
    assert web.post("/api/cases", json=CASE).status_code == 403
    cli("users", "password", plant, "ana")
    assert web.get("/api/cases").status_code == 401


def test_guessing_is_slowed_down(serve, plant):
    Accounts(plant).add("script", "maintainer", None)
    web = serve(plant)
    replies = [web.post("/sign-in", data={"name": "script"}) for _ in range(MOST_FAILURES + 1)]
    assert [reply.status_code for reply in replies] == [401] * MOST_FAILURES + [429]


def test_secrets_are_hashed_and_stay_out_of_the_base(plant, cli, monkeypatch):
    before = plant.read_bytes()
    monkeypatch.setattr("sys.stdin", io.StringIO(f"short\n{PASSWORD}\n{PASSWORD}\n"))
    assert "too short" in cli("users", "add", plant, "ana", fails=True).err
    cli("users", "add", plant, "ana")
    assert "already" in cli("users", "add", plant, "ANA", fails=True).err
    token, file = cli("users", "token", plant, "ana").out.strip(), Accounts(plant).path
    assert PASSWORD not in file.read_text() and token not in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert plant.read_bytes() == before
    assert cli("users", "list", plant, "--json").json == [
        {"name": "ana", "role": "technician", "tokens": 1}
    ]
    cli("users", "remove", plant, "ana")
    assert Accounts(plant).with_token(token) is None
