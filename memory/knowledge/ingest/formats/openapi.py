"""Reads an OpenAPI or Swagger file as its reference pages would show it, with a section for each operation."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any, cast
from urllib.parse import unquote

import yaml

from .....config.textfiles import UnreadableFile
from .. import markup
from ..document import Document, Part, Reading
from .markdown import converted

DEEPEST_FIELD = 2
MOST_FIELDS = 60  # of one request or response

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch")
_HIDING = ("x-internal", "x-hidden", "x-excluded", "x-private", "x-exclude")
_LIMITS = ("default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")

Node = dict[str, Any]


def read(data: bytes, reading: Reading) -> Document:
    text = reading.text(data)
    spec: Any = None
    if re.search(r"""(?m)(?:^|["'])(?:openapi|swagger)["']?\s*:""", text):
        spec = json.loads(text) if text.lstrip().startswith("{") else _from_yaml(text)
    if not (isinstance(spec, dict) and {"openapi", "swagger"} & cast(Node, spec).keys()):
        raise UnreadableFile("is not an OpenAPI description, which is the only YAML or JSON that sayso reads.")
    return _Api(cast(Node, spec), reading).document()


def _from_yaml(text: str) -> Any:
    try:
        return yaml.load(text, yaml.CBaseLoader)  # it keeps each value as it was written, such as `no` and `1.10`
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UnreadableFile(f"is not valid YAML at line {line} ({error.problem}). Correct it.") from None


def _is_set(node: Node, *flags: str) -> bool:
    return any(str(node.get(flag)).lower() == "true" for flag in flags)


def _list(value: Any) -> list[Any]:
    return cast(list[Any], value) if isinstance(value, list) else []


def _literal(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


class _Api:
    def __init__(self, spec: Node, reading: Reading) -> None:
        self._spec = spec
        self._reading = reading

    def document(self) -> Document:
        info = self._node(self._spec.get("info"))
        tags = [self._node(tag) for tag in _list(self._spec.get("tags"))]
        hidden_tags = {tag.get("name") for tag in tags if _is_set(tag, *_HIDING)}
        parts = [Part(self._prose(info)), Part(self._access())]
        for tag in tags:
            if tag.get("description") and tag.get("name") not in hidden_tags:
                parts.append(Part(markup.section(str(tag.get("name")), self._prose(tag))))
        for path, given in (self._node(self._spec.get("paths")) | self._node(self._spec.get("webhooks"))).items():
            item = self._node(given)
            for method in filter(item.get, _METHODS):
                operation = self._node(item[method])
                is_hidden = _is_set(item, *_HIDING) or hidden_tags.intersection(_list(operation.get("tags")))
                if self._is_shown(operation | ({"x-internal": True} if is_hidden else {})):
                    parts.append(Part(self._operation(f"{method.upper()} {path}", item, operation)))
        return Document(parts, str(info.get("title", "")))

    def _is_shown(self, node: Node) -> bool:
        if self._reading.is_internal or not _is_set(node, *_HIDING):
            return True
        self._reading.note("has parts that are marked as internal, which were left out.")
        return False

    def _node(self, value: Any, depth: int = 0) -> Node:
        """Return a mapping, with what its `$ref` points to. Anything else gives an empty one."""
        if not isinstance(value, dict) or depth > 10:
            return {}
        node = dict(cast(Node, value))
        reference = node.get("$ref")
        target: Any = node.pop("<<", None)
        if isinstance(reference, str) and reference.startswith("#/"):
            target = self._spec
            for key in reference[2:].split("/"):
                name = unquote(key).replace("~1", "/").replace("~0", "~")
                target = cast(Node, target).get(name) if isinstance(target, dict) else None
            del node["$ref"]
        elif isinstance(reference, str):
            self._reading.note("refers to other files, which were not read. Bundle it into one file.")
        return self._node(target, depth + 1) | node

    def _prose(self, node: Node) -> str:
        description = node.get("description")
        return converted(description, self._reading).strip() if isinstance(description, str) else ""

    def _access(self) -> str:
        servers = [self._node(server) for server in _list(self._spec.get("servers"))]
        lines = [f"- Server: `{each.get('url')}` {self._prose(each)}" for each in servers if self._is_shown(each)]
        if self._spec.get("host"):
            lines.append(f"- Server: `{self._spec['host']}{self._spec.get('basePath', '')}`")
        schemes = self._node(self._spec.get("components")).get("securitySchemes", self._spec.get("securityDefinitions"))
        for name, given in self._node(schemes).items():
            scheme = self._node(given)
            kind = " ".join(str(scheme[key]) for key in ("type", "scheme", "name", "in") if key in scheme)
            lines.append(f"- Authentication `{name}`: {kind}. {self._prose(scheme)}")
        return markup.section("Servers and authentication", "\n".join(lines)) if lines else ""

    def _operation(self, route: str, item: Node, operation: Node) -> str:
        summary = markup.one_line(str(operation.get("summary", "")))
        blocks = [f"`{route}`: {summary}" if summary else f"`{route}`", self._prose(operation)]
        if _is_set(operation, "deprecated"):
            blocks.append("This operation is deprecated.")
        if "security" in operation:
            schemes = [name for each in _list(operation["security"]) for name in self._node(each)]
            blocks.append(f"Authentication: {' or '.join(schemes) or 'none'}.")
        blocks += [f"Server: `{self._node(each).get('url')}`" for each in _list((item | operation).get("servers"))]
        given = [self._node(each) for holder in (item, operation) for each in _list(holder.get("parameters"))]
        lines: list[str] = []
        for parameter in {(each.get("name"), each.get("in")): each for each in given}.values():
            schema = self._schema(parameter.get("schema")) | parameter
            if self._is_shown(schema):
                lines.append(self._field(str(parameter.get("name")), schema, _is_set(parameter, "required")))
                lines += self._fields(self._schema(parameter.get("schema")), 1)
        body = self._node(operation.get("requestBody"))
        groups = {"Parameters": lines, "Request body": [self._prose(body), *self._fields(self._content(body), 0)]}
        for status, described in self._node(operation.get("responses")).items():
            response = self._node(described)
            fields = self._fields(self._content(response) if status.startswith("2") else {}, 0, "writeOnly")
            groups[f"Response {status}"] = [self._prose(response), *fields]
        blocks += [
            markup.labelled(name, "\n".join(lines[: MOST_FIELDS + 1])) for name, lines in groups.items() if any(lines)
        ]
        if any(len(lines) > MOST_FIELDS + 1 for lines in groups.values()):
            self._reading.note(
                f"has requests or responses with over {MOST_FIELDS} fields, of which the rest were left out."
            )
        return markup.section(markup.escaped(f"{summary} ({route})" if summary else route), "\n\n".join(blocks))

    def _content(self, holder: Node) -> Node:
        first = next(iter(self._node(holder.get("content")).values()), holder)
        return self._schema(self._node(first).get("schema"))

    def _schema(self, value: Any, depth: int = 0) -> Node:
        """Return a schema with the fields of those that it is made of, and of its items."""
        schema = self._node(value)
        members = [*_list(schema.get("allOf")), *filter(None, [schema.get("items")])]
        choices = [each for key in ("oneOf", "anyOf") for each in _list(schema.get(key))]
        choices = [each for each in choices if self._node(each).get("type") != "null"]
        for member in [*members, *choices] if depth < 4 else ():
            inner = self._schema(member, depth + 1)
            if len(choices) > 1 and member in choices:  # what holds for one choice does not hold for all
                inner = {"properties": inner.get("properties")}
            joined = {
                "properties": self._node(inner.get("properties")) | self._node(schema.get("properties")),
                "required": _list(inner.get("required")) + _list(schema.get("required")),
            }
            schema = inner | schema | joined
        return schema

    def _fields(self, schema: Node, depth: int, unused: str = "readOnly") -> Iterator[str]:
        for name, given in self._node(schema.get("properties")).items() if depth < DEEPEST_FIELD else ():
            field = self._schema(given)
            if not _is_set(field, unused) and self._is_shown(field):
                yield textwrap.indent(self._field(name, field, name in _list(schema.get("required"))), "  " * depth)
                yield from self._fields(field, depth + 1, unused)

    def _field(self, name: str, schema: Node, is_required: bool) -> str:
        kind = schema.get("type", "")
        details = [schema.get("in"), " or ".join(map(str, _list(kind) or [kind])), "required" if is_required else ""]
        details += [f"{key} {_literal(schema[key])}" for key in _LIMITS if key in schema]
        if _list(schema.get("enum")):
            details.append(f"one of {', '.join(map(_literal, schema['enum']))}")
        if _is_set(schema, "deprecated"):
            details.append("deprecated")
        facts = markup.escaped(", ".join(map(str, filter(None, details))))
        parts = [f"- `{name}` ({facts})" if facts else f"- `{name}`", markup.flattened(self._prose(schema))]
        return ": ".join(filter(None, parts))
