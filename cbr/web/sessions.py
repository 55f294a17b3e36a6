"""Who is signed in. A session is a file beside the accounts, so it outlasts the server."""

import hashlib
import os
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
from fastapi import HTTPException

from cbr.web.accounts import Accounts, User

SESSION_SECONDS = 12 * 3600
SCREEN_SECONDS = 4 * 86400  # a screen or its server may be off for a long weekend
RENEW_SECONDS = 3600
MOST_FAILURES = 5
FAILURE_SECONDS = 60


class Sessions:
    """A file is named by the hash of its secret, and was last touched when its screen watched."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._folders = [accounts.path.with_suffix(".sessions")]
        self._failures: list[tuple[float, str]] = []
        self._checking = threading.Lock()  # a hash takes 32 MB, and guesses must be counted in turn

    def sign_in(self, name: str, password: str, address: str) -> str:
        """The new session's secret. Guesses are counted by address: none locks a colleague out."""
        with self._checking:
            now = time.time()
            self._failures = [each for each in self._failures if each[0] > now - FAILURE_SECONDS]
            if sum(who == address for _, who in self._failures) >= MOST_FAILURES:
                raise HTTPException(429, "Too many wrong passwords. Wait a minute and try again.")
            user = self._accounts.with_password(name, password)
            if user is None:
                self._failures.append((now, address))
                raise HTTPException(401, "The name or the password is wrong.")
            secret = secrets.token_urlsafe(32)
            try:
                _begin(self._folders[0], secret, user, now)
            except OSError:  # a read-only folder, or a full disk
                self._folders[1:] = [Path(self._scratch.name)]
                _begin(self._folders[1], secret, user, now)
            return secret

    def sign_out(self, secret: str) -> None:
        if (file := self._file(secret)).exists():
            file.unlink(missing_ok=True)

    def user(self, secret: str, is_watching: bool) -> User | None:
        """With today's role. A new password or a removal ends the user's sessions.

        When its hours are over, a session can only go on watching, as a wall screen must.
        """
        file, now = self._file(secret), time.time()
        try:
            name, password, began = orjson.loads(file.read_bytes())
            watched = file.stat().st_mtime
        except (OSError, ValueError):
            return None
        user, ends = self._accounts.find(name), began + SESSION_SECONDS
        if user is None or _digest(user.password) != password:
            return None
        if now - watched > (SCREEN_SECONDS if watched > ends else SESSION_SECONDS):
            return None
        if is_watching and now - watched > RENEW_SECONDS:
            with suppress(OSError):
                os.utime(file, (now, now))
        if now < ends:
            return user
        return replace(user, role="viewer") if is_watching else None

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(ignore_cleanup_errors=True)

    def _file(self, secret: str) -> Path:
        files = [folder / _digest(secret) for folder in self._folders]
        return files[-1] if files[-1].exists() else files[0]


def _begin(folder: Path, secret: str, user: User, now: float) -> None:
    folder.mkdir(0o700, exist_ok=True)
    for file in folder.iterdir():
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < now - SCREEN_SECONDS:
                file.unlink()
    (folder / _digest(secret)).write_bytes(orjson.dumps([user.name, _digest(user.password), now]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
