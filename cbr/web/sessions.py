"""Who is signed in. Sessions are held in memory, so a restart signs everyone out."""

import secrets
import threading
import time
from dataclasses import dataclass

from fastapi import HTTPException

from cbr.web.accounts import Accounts, User

SESSION_SECONDS = 12 * 3600
MOST_FAILURES = 5
FAILURE_SECONDS = 60


@dataclass(frozen=True)
class _Session:
    user: User
    ends: float


class Sessions:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._open: dict[str, _Session] = {}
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
            for secret, session in list(self._open.items()):
                if session.ends < now:
                    self.sign_out(secret)
            secret = secrets.token_urlsafe(32)
            self._open[secret] = _Session(user, now + SESSION_SECONDS)
            return secret

    def sign_out(self, secret: str) -> None:
        self._open.pop(secret, None)

    def user(self, secret: str) -> User | None:
        """With today's role. A new password or a removal ends the user's sessions."""
        session = self._open.get(secret)
        if session is None or session.ends < time.time():
            return None
        user = self._accounts.find(session.user.name)
        return user if user and user.password == session.user.password else None
