"""What a spreadsheet shows, and writes to CSV, where a formula failed."""

from collections.abc import Sequence

from casebase.cells.text import quoted

# Spelt out, since a pattern would also take somebody's "#URGENT!".
_BY_LANGUAGE = {
    "English": "#DIV/0! #N/A #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #CALC! #FIELD! #BLOCKED!"
    " #CONNECT! #BUSY! #UNKNOWN! #PYTHON! #GETTING_DATA #ERROR!",
    "German": "#NV #ZAHL! #BEZUG! #WERT! #ÜBERLAUF! #KALK!",
    "French": "#NOM? #NUL! #NOMBRE! #VALEUR! #EPARS! #PROPAGATION!",
    "Spanish": "#¡DIV/0! #N/D #¿NOMBRE? #¡NULO! #¡NUM! #¡REF! #¡VALOR! #¡DESBORDAMIENTO!",
    "Portuguese": "#NOME? #NULO! #NÚM! #VALOR!",
    "Italian": "#NULLO! #RIF! #VALORE!",
    "Dutch": "#DEEL/0! #DELING.DOOR.0! #N/B #NAAM? #LEEG! #GETAL! #VERW! #WAARDE!",
    "Swedish": "#DIVISION/0! #SAKNAS! #NAMN? #SKÄRNING! #OGILTIGT! #REFERENS! #VÄRDEFEL!",
    "Danish, Norwegian": "#I/T #NAVN? #NUMMER! #REFERENCE! #VÆRDI! #VERDI!",
    "Finnish": "#JAKO/0! #PUUTTUU! #NIMI? #TYHJÄ! #LUKU! #VIITTAUS! #ARVO!",
    "Polish": "#DZIEL/0! #N/D! #NAZWA? #ZERO! #LICZBA! #ADR! #ARG!",
    "Czech": "#DĚLENÍ_NULOU! #NENÍ_K_DISPOZICI #NÁZEV? #ČÍSLO! #ODKAZ! #HODNOTA!",
    "Hungarian": "#ZÉRÓOSZTÓ! #HIÁNYZIK #NÉV? #NULLA! #SZÁM! #HIV! #ÉRTÉK!",
    "Turkish": "#SAYI/0! #YOK #AD? #BOŞ! #SAYI! #BAŞV! #DEĞER!",
    "Russian": "#ДЕЛ/0! #Н/Д #ИМЯ? #ПУСТО! #ЧИСЛО! #ССЫЛКА! #ЗНАЧ!",
}
ERRORS = frozenset(
    {error for errors in _BY_LANGUAGE.values() for error in errors.split()}
    | {f"Err:{number}" for number in range(501, 541)}  # LibreOffice
)
_NAMED = 5


def errors_note(cells: Sequence[tuple[int, str, str]]) -> str:
    """Of at least one, each as its row, the title of its column and the error."""
    named = "; ".join(
        f"{error} in row {row}, column {quoted(title)}" for row, title, error in cells[:_NAMED]
    )
    more = f"; and {len(cells) - _NAMED:,} more" if cells[_NAMED:] else ""
    what = "Spreadsheet errors were" if cells[1:] else "A spreadsheet error was"
    return f"{what} read as missing: {named}{more}."
