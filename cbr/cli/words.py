"""`cbr glossary` and `cbr embeddings`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.tables import TableOptions
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.output import emit, emit_each, say, say_table
from cbr.engine import words
from cbr.engine.registering import Registered
from cbr.features.sentence_model import fetch_model

glossary = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(glossary, name="glossary", help="Teach a base your plant's shorthand and synonyms.")
embeddings = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(embeddings, name="embeddings", help="Also compare texts by a sentence model.")


@glossary.command("list")
def list_entries(
    base_path: opt.BasePath,
    word: Annotated[
        str | None, typer.Argument(metavar="WORD", help="Show all that mean the same as this.")
    ] = None,
    shipped: Annotated[bool, typer.Option("--shipped", help="Also the built-in entries.")] = False,
    json: opt.Json = False,
) -> None:
    """Show your plant's entries."""
    with opt.open_base(base_path) as base:
        entries = words.entries_of(base, shipped, word)
    if json:
        emit_each(map(vars, entries))
    elif entries:
        rows = [[e.phrase, e.meaning, "shipped" if e.shipped else "yours"] for e in entries]
        say_table(["Phrase", "Meaning", "From"], rows)
    else:
        say("No such entries. `cbr glossary add` makes one; --shipped shows the built-in ones.")


@glossary.command("add")
def add_entry(
    base_path: opt.BasePath,
    phrase: Annotated[str, typer.Argument(metavar="PHRASE", help="As people write it.")],
    meaning: Annotated[str, typer.Argument(metavar="MEANING", help="In plain words.")],
    json: opt.Json = False,
) -> None:
    """Add a word or phrase, or give a built-in one another meaning."""
    with opt.open_base(base_path) as base:
        _show(words.add_entries(base, {phrase: meaning}), json)
        base.refresh()


@glossary.command("import")
@grouped
def import_entries(
    base_path: opt.BasePath,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Columns: phrase, meaning.")],
    *,
    reading: Annotated[TableOptions, opt.table_options("date_order", "decimal")],
    json: opt.Json = False,
) -> None:
    """Add or update the entries of a table."""
    with opt.open_base(base_path) as base:
        entries = words.read_entries(base.attach(str(table)), reading)
        _show(words.add_entries(base, entries, table.name), json)
        base.refresh()


@glossary.command("remove")
def remove_entries(
    base_path: opt.BasePath,
    phrases: Annotated[list[str], typer.Argument(metavar="PHRASE...")],
    json: opt.Json = False,
) -> None:
    """Take out your own entries, or turn built-in ones off."""
    with opt.open_base(base_path) as base:
        removed = words.remove_entries(base, phrases)
        base.refresh()
    if json:
        emit({"removed": removed})
    else:
        say(f"Removed {', '.join(removed)} from the glossary. `cbr undo` takes that back.")


@embeddings.command()
def fetch(
    source: Annotated[
        Path | None, opt.option("FOLDER", "A copy of the model, for use offline.", "--from")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Download the model (23 MB) from Hugging Face to this computer. No other command does."""
    folder = fetch_model(source)
    if json:
        emit({"folder": str(folder)})
    else:
        say(f"The model is in {folder}. `cbr embeddings on BASE` lets a base use it.")


@embeddings.command("on")
def turn_on(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """Embed a base's texts, and blend the model in as far as it validates."""
    _turn(base_path, True, json)


@embeddings.command("off")
def turn_off(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """Compare a base's texts by their words alone."""
    _turn(base_path, False, json)


def _turn(base_path: Path, use: bool, json: bool) -> None:
    with opt.open_base(base_path) as base:
        words.use_embeddings(base, use)
        base.refresh()
    if json:
        emit({"embeddings": use})
    else:
        say(f"Sentence embeddings are {'on' if use else 'off'} for {base_path}.")


def _show(done: Registered, json: bool) -> None:
    if json:
        emit(vars(done))
    else:
        say(f"Glossary: {done.added} added, {done.updated} updated, {done.unchanged} unchanged.")
