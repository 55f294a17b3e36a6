"""`cbr users`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.web.accounts import ROLES, Accounts, User

users = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(users, name="users", help="Keep the web app's accounts, in the file BASE.users.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="As the history will show it.")]
_ROLES = "|".join(ROLES)


@users.command("add")
def add_user(
    base_path: opt.BasePath,
    name: Name,
    role: Annotated[str, typer.Option(metavar=_ROLES, help="What the user may do.")] = "technician",
    password: Annotated[
        bool, typer.Option(help="Without one, the account is for a script's token only.")
    ] = True,
    json: opt.Json = False,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    user = _accounts(base_path).add(name, role, _password() if password else None)
    _show(user, f"Added {user.name}, a {user.role}.", json)


@users.command("list")
def list_users(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """Show each account's role and number of tokens."""
    found = _accounts(base_path).users()
    if json:
        emit_each(map(_summary, found))
    elif found:
        say_table(["Name", "Role", "Tokens"], [list(_summary(user).values()) for user in found])
    else:
        say("There are no accounts. `cbr users add` makes one.")


@users.command("role")
def set_role(
    base_path: opt.BasePath,
    name: Name,
    role: Annotated[str, typer.Argument(metavar=_ROLES)],
    json: opt.Json = False,
) -> None:
    """Change what a user may do."""
    user = _accounts(base_path).set_role(name, role)
    _show(user, f"{user.name} is now a {user.role}.", json)


@users.command("password")
def set_password(base_path: opt.BasePath, name: Name, json: opt.Json = False) -> None:
    """Set a new password, which signs the user out everywhere."""
    accounts = _accounts(base_path)
    user = accounts.set_password(accounts.require(name).name, _password())
    _show(user, f"{user.name} has a new password.", json)


@users.command("token")
def new_token(base_path: opt.BasePath, name: Name, json: opt.Json = False) -> None:
    """Print a new token, with which a script acts as this user."""
    token = _accounts(base_path).new_token(name)
    if json:
        emit({"token": token})
    else:
        say(token)
    note("Keep it now: only its hash is stored. Send it as Authorization: Bearer TOKEN.")


@users.command("revoke")
def revoke_tokens(base_path: opt.BasePath, name: Name, json: opt.Json = False) -> None:
    """End all of a user's tokens."""
    user = _accounts(base_path).revoke_tokens(name)
    _show(user, f"{user.name} has no tokens any more.", json)


@users.command("remove")
def remove_user(base_path: opt.BasePath, name: Name, json: opt.Json = False) -> None:
    """Remove an account. The history keeps the name."""
    accounts = _accounts(base_path)
    user = accounts.remove(name)
    _show(user, f"Removed {user.name}.", json)
    if not accounts.users():
        note(f"Nobody can sign in now. To serve without accounts, delete {accounts.path}.")


def _accounts(base_path: Path) -> Accounts:
    with opt.open_base(base_path):
        return Accounts(base_path)


def _password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _summary(user: User) -> dict[str, object]:
    return {"name": user.name, "role": user.role, "tokens": len(user.tokens)}


def _show(user: User, sentence: str, json: bool) -> None:
    if json:
        emit(_summary(user))
    else:
        say(sentence)
