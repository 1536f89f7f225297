"""Read ARFF, sparse or dense. MEKA counts the labels in the relation's name, and Mulan lists them in XML."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import arff

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.fields import ID_NAMES
from wikicast.corpus.readers.labels import NO, YES
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.readers.vectors import checked_vector
from wikicast.corpus.settings import mulan_labels
from wikicast.errors import WikicastError
from wikicast.io.table_rows import plain_name

_QUOTED = r"""'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)\""""
_BEFORE_COMMENT = re.compile(rf"""(?>(?:[^%'"]++|{_QUOTED})*)(?=%)""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*|\w+)", re.IGNORECASE)
_WEIGHT = re.compile(r",\s*\{\s*[\d.eE+-]+\s*\}$")


class ArffAttribute(NamedTuple):
    """A column of an ARFF file."""

    name: str
    kind: str | list[str]  # its type, or the list of its values


class _SimplifiedLines:
    """The file's lines without what liac-arff cannot parse: weights, dates and trailing comments."""

    def __init__(self, source: DocumentSource) -> None:
        self.source = source
        self.number = 0
        self.is_date: list[bool] = []

    def __iter__(self) -> Iterator[str]:
        for self.number, written in self.source.lines():  # noqa: B020 - for the error message
            before = _BEFORE_COMMENT.match(written) if "%" in written else None
            line = (before[0] if before else written).strip()
            if attribute := _ATTRIBUTE.match(line):
                self.is_date.append(attribute[2].lower() == "date")
                yield f"@attribute {attribute[1]} {'string' if self.is_date[-1] else attribute[2]}"
            elif line:
                yield re.sub(r"^(@\w+)\s+", r"\1 ", _WEIGHT.sub("", line) if line[-1] == "}" else line)


def _label_names(source: DocumentSource, relation: str, names: list[str]) -> set[str]:
    counted = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d+)", relation)
    if source.labels == "ignored" and source.feature_names:
        return set()
    if source.settings.flag_columns:
        listed, origin = set(source.settings.flag_columns), "flag_columns"
    elif counted and not source.settings.arff_labels:
        count = int(counted[1])
        if not 0 < abs(count) < len(names):
            raise source.error_at(
                "@relation", f"-C {count} does not fit its {len(names)} attributes; correct it"
            )
        return set(names[:count] if count > 0 else names[count:])
    elif files := [file for file in mulan_labels(source.path, source.settings) if source.labels != "ignored"]:
        try:
            elements = ElementTree.parse(files[0]).iterfind(".//{*}label")
        except ElementTree.ParseError as error:
            raise WikicastError(f"{files[0]}: not Mulan's XML list of labels ({error})") from None
        listed, origin = {element.get("name", "") for element in elements}, str(files[0])
    elif source.labels == "required":
        raise WikicastError(
            f"{source.path}: nothing says which attributes are labels; put MEKA's `-C count` in the "
            "@relation, or name Mulan's XML file in arff_labels"
        )
    else:
        return set()
    if source.labels == "required" and (absent := sorted(listed - set(names))):
        raise WikicastError(
            f"{source.path}: no attribute '{absent[0]}', which {origin} lists; correct either"
        )
    return listed


class _AttributeRoles:
    """Which attributes are the id, the text, the labels and the features.

    A sparse row leaves out zeros, and a nominal attribute's first value.
    """

    def __init__(self, source: DocumentSource, relation: str, attributes: list[ArffAttribute]) -> None:
        label_names = _label_names(source, relation, [name for name, _ in attributes])
        id_keys = set(map(plain_name, [source.settings.id_column] if source.settings.id_column else ID_NAMES))
        self.labels = {
            at: attribute for at, attribute in enumerate(attributes) if attribute.name in label_names
        }
        self.identifier: int | None = None
        self.texts: list[int] = []
        self.nominal: set[int] = set()
        features: dict[tuple[int, int], str] = {}
        for at, (name, kind) in enumerate(attributes):
            if at in self.labels:
                if isinstance(kind, list) and not {str(value).lower() for value in kind} <= YES | NO:
                    raise source.error_at(f"label '{name}'", f"has the values {kind[:5]}; a label is {{0,1}}")
            # Among words as features, "id" is just a word.
            elif plain_name(name) in id_keys and (kind == "STRING" or source.settings.id_column):
                self.identifier = at
            elif kind == "STRING":
                self.texts.append(at)
            elif isinstance(kind, list):
                self.nominal.add(at)
                for code, value in enumerate(kind[1:], 1):
                    features[at, code] = name if kind == ["0", "1"] else f"{name}={value}"
            elif kind != "DATE":
                features[at, 0] = name
        self.attributes = attributes
        self.is_text = bool(self.texts) and not features
        self.on_unless_given = [at for at in self.labels if self.is_on(at, 0)]
        if source.labels == "required" or not source.feature_names:
            source.feature_names = list(features.values())
        # Features are matched by name, so a file to tag may order them differently or leave labels out.
        column = {name: number for number, name in enumerate(source.feature_names)}
        self.columns = {key: column[name] for key, name in features.items() if name in column}
        if not self.columns and not self.is_text:
            raise WikicastError(f"{source.path}: none of its attributes is a feature of the training file")

    def value(self, at: int, cell: Any) -> Any:
        kind = self.attributes[at].kind
        return kind[cell] if isinstance(kind, list) else cell

    def is_on(self, at: int, cell: Any) -> bool:
        return str(self.value(at, cell)).lower() in YES

    def document(self, row: dict[int, Any], number: int) -> Document:
        cells = dict.fromkeys(self.on_unless_given, 0) | {at: row[at] for at in row.keys() & self.labels}
        known = self.labels and None not in cells.values()
        labels = (
            [self.labels[at].name for at in sorted(cells) if self.is_on(at, cells[at])] if known else None
        )
        name = str(number)
        if self.identifier is not None and row.get(self.identifier) is not None:
            name = clean_text([self.value(self.identifier, row[self.identifier])])
        if self.is_text:
            return Document(name, clean_text(row.get(at) for at in self.texts), labels=labels)
        entries = (((at, cell), 1) if at in self.nominal else ((at, 0), cell) for at, cell in row.items())
        vector = {self.columns[key]: cell for key, cell in entries if cell and key in self.columns}
        return Document(name, None, *checked_vector(list(vector), list(vector.values())), labels)


def read_arff(source: DocumentSource) -> Iterator[Document]:
    """Read each row as a feature vector, or as a text if the file has string attributes and no features."""
    lines = _SimplifiedLines(source)
    is_sparse = next((line for line in _SimplifiedLines(source) if line[0] != "@"), "").startswith("{")
    try:
        content = arff.load(
            iter(lines), encode_nominal=True, return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN
        )
        declared = zip(content["attributes"], lines.is_date, strict=True)
        attributes = [ArffAttribute(name, "DATE" if is_date else kind) for (name, kind), is_date in declared]
        layout = _AttributeRoles(source, content["relation"], attributes)
        for number, row in enumerate(content["data"], source.first_id):
            yield layout.document(row if is_sparse else dict(enumerate(row)), number)
    except arff.ArffException as error:
        if not lines.number:
            raise WikicastError(f"{source.path}: the file is empty") from None
        error.line = lines.number
        problem = re.sub(r",? (at|in) line \d+", "", str(error))[:200].rstrip(".")
        raise source.error_at(
            f"line {lines.number}", f"not valid ARFF ({problem}); correct that line"
        ) from None
    except (ValueError, OverflowError) as error:
        raise source.error_at(f"line {lines.number}", str(error)[:200]) from None
