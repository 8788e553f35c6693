"""Reads a TOML file into a schema. An error gives the file, the key and the valid choices."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from instrument.errors import FlexorError
from instrument.section import choices

Schema = TypeVar("Schema", bound=BaseModel)

MAX_BYTES, MAX_DEPTH = 200_000, 12
SOUND_FILES = (".wav", ".flac", ".aif", ".aiff", ".ogg", ".mp3")
VERBATIM = {"name", "about", "preset"}  # keys whose values keep their capitals


def read_document(path: Path, schema: type[Schema], context: object = None) -> Schema:
    return parse_document(read_text(path), str(path), schema, context)


def parse_document(text: str, origin: str, schema: type[Schema], context: object = None) -> Schema:
    return check_document(_tables(text, origin), origin, schema, context)


def check_document(tables: Mapping[str, Any], origin: str, schema: type[Schema], context: object = None) -> Schema:
    document = _lower_case(tables)
    try:
        return schema.model_validate(document, context=context)
    except ValidationError as error:
        raise FlexorError(f"{origin}: {_explain(error.errors()[0], document)}") from None


def top_keys(path: Path) -> list[str]:
    return list(_tables(read_text(path), str(path)))


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise FlexorError(f"{path} is over the limit of {MAX_BYTES // 1000} kB. Is it the right file?")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FlexorError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _tables(text: str, origin: str) -> dict[str, Any]:
    try:
        return _lower_case(tomllib.loads(text))
    except RecursionError:
        raise FlexorError(f"{origin} nests deeper than the limit of {MAX_DEPTH} levels. Flatten it.") from None
    except ValueError as error:
        raise FlexorError(f"{origin} is not valid TOML: {error}. Text needs straight quotes around it.") from None


def is_sound_file(words: str) -> bool:
    return words.strip().lower().endswith(SOUND_FILES)


def _lower_case(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list | tuple):
        return [_lower_case(each, depth + 1) for each in value]
    if not isinstance(value, dict):
        if not isinstance(value, str):
            return value
        return value.strip() if value.startswith("/") or is_sound_file(value) else value.strip().lower()
    table = {}
    for key, each in value.items():
        if (key := key.strip() if key.startswith("/") else key.strip().lower()) in table:
            raise ValueError(f"the key {key!r} is given twice")
        table[key] = each if key in VERBATIM else _lower_case(each, depth + 1)
    return table


def _explain(error: Mapping[str, Any], document: Any) -> str:
    details, keys = error.get("ctx", {}), error["loc"]
    where = _written_path([*keys, *details.get("keys", ())], document)
    match error["type"]:
        case "missing":
            return f"{where or 'the file'} needs the key {keys[-1]!r}."
        case "union_tag_not_found" | "union_tag_invalid":
            key, valid = details["discriminator"].strip("'"), details.get("expected_tags", "").replace("'", "")
            if "tag" not in details:
                return f"{where} needs the key {key!r}."
            return f"{where}.{key}: there is no {details['tag']!r}. {choices(details['tag'], valid.split(', '))}"
        case "string_pattern_mismatch":
            return f"{where}: a name has only letters, digits, - and _."
        case "problem" | "value_error":
            return f"{where or 'the file'}: {error['msg'].removeprefix('Value error, ').rstrip('.')}."
    return f"{where}: {error['msg'].replace('Input should', 'it should')}, not {error['input']!r:.60}."


def _written_path(keys: Sequence[str | int], table: Any) -> str:
    """Such as `map[2].range`, counting from 1. The schema's own steps, which the file does not show, are left out."""
    path = ""
    for key in keys:
        if isinstance(table, dict) and key in table:
            path, table = f"{path}.{key}", table[key]
        elif isinstance(table, list) and isinstance(key, int) and key < len(table):
            path, table = f"{path}[{key + 1}]", table[key]
    return path.lstrip(".")
