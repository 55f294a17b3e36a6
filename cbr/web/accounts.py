"""Who may use the server.

Accounts live in a file beside the base, never in it: a base gets mailed, and must neither give
away password hashes nor bring someone else's accounts along.
"""

import hashlib
import hmac
import re
import secrets
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from casebase.errors import InputError, NotFoundError

ROLES = ("viewer", "technician", "maintainer")  # each may do what those before it may
SHORTEST_PASSWORD = 8
_NAME = re.compile(r"\w([\w .@'-]{0,58}[\w.])?")


@dataclass(frozen=True)
class User:
    name: str
    role: str
    password: str = ""  # salt and scrypt hash; without one, nobody can sign in by this name
    tokens: tuple[str, ...] = ()  # SHA-256, which is enough for long random secrets

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class Accounts:
    """Read anew each time, so that a change applies to a running server at once."""

    def __init__(self, base_path: Path) -> None:
        self.path = Path(f"{base_path.resolve()}.users")

    def users(self) -> list[User]:
        if not self.path.exists():
            return []
        try:
            found = [User(**each) for each in orjson.loads(self.path.read_bytes())]
        except (orjson.JSONDecodeError, TypeError):
            raise InputError(
                f"{self.path.name} is damaged. Restore it, or delete it and add the users again."
            ) from None
        return found

    def find(self, name: str) -> User | None:
        key = name.strip().casefold()
        return next((user for user in self.users() if user.name.casefold() == key), None)

    def require(self, name: str) -> User:
        if user := self.find(name):
            return user
        raise NotFoundError(f"There is no user {name}. `cbr users list` shows them.")

    def with_password(self, name: str, password: str) -> User | None:
        user = self.find(name)
        salt, _, expected = (user.password if user else "").partition("$")
        # Hashed even for an unknown name, so that the time taken does not tell names.
        return user if hmac.compare_digest(_scrypt(password, salt), expected) else None

    def with_token(self, token: str) -> User | None:
        digest = _sha256(token)
        return next((user for user in self.users() if digest in user.tokens), None)

    def add(self, name: str, role: str, password: str | None) -> User:
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} is no user name. Use up to 60 letters, digits and . - _ @")
        if self.find(name):
            raise InputError(f"There is a user {name} already. Choose another name.")
        return self._put(User(name, _role(role), "" if password is None else _hashed(password)))

    def set_role(self, name: str, role: str) -> User:
        return self._put(replace(self.require(name), role=_role(role)))

    def set_password(self, name: str, password: str) -> User:
        hashed = _hashed(password)
        return self._put(replace(self.require(name), password=hashed))

    def new_token(self, name: str) -> str:
        user, token = self.require(name), f"cbr_{secrets.token_urlsafe(32)}"
        self._put(replace(user, tokens=(*user.tokens, _sha256(token))))
        return token

    def revoke_tokens(self, name: str) -> User:
        return self._put(replace(self.require(name), tokens=()))

    def remove(self, name: str) -> User:
        gone = self.require(name)
        self._save([user for user in self.users() if user.name != gone.name])
        return gone

    def _put(self, user: User) -> User:
        self._save(list(({each.name: each for each in self.users()} | {user.name: user}).values()))
        return user

    def _save(self, users: list[User]) -> None:
        # A temporary file is readable by its owner only, and the rename is all or nothing.
        with tempfile.NamedTemporaryFile(dir=self.path.parent, delete=False) as file:
            file.write(orjson.dumps(users, option=orjson.OPT_INDENT_2))
        Path(file.name).replace(self.path)


def _role(role: str) -> str:
    if role not in ROLES:
        raise InputError(f"There is no role {role}. Choose from {', '.join(ROLES)}.")
    return role


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"The password is too short. Use {SHORTEST_PASSWORD} characters or more.")
    salt = secrets.token_hex(16)
    return f"{salt}${_scrypt(password, salt)}"


def _scrypt(password: str, salt: str) -> str:
    secret = password.encode(errors="replace")
    return hashlib.scrypt(secret, salt=salt.encode(), n=2**15, r=8, p=3, maxmem=2**26).hex()


def _sha256(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
