"""Small MARC files and a SKOS file, made from simulated documents with pymarc's own writers."""

import json

import pymarc
from pymarc import Field, Indicators, Record, Subfield

from wikicast.corpus.simulate import simulate_documents

SCHEME = "http://example.org/subjects/"


def field(line):
    """From `650 _7$aTrams$2local`, or `001 a1`."""
    tag, rest = line[:3], line[4:]
    if tag < "010":
        return Field(tag, data=rest)
    indicators, *parts = rest.split("$")
    subfields = [Subfield(part[0], part[1:]) for part in parts]
    return Field(tag, Indicators(*indicators.replace("_", " ")), subfields)


def record(*lines):
    return Record(fields=list(map(field, lines)), leader="00000nam a2200000 a 4500")


def lines_of(record):
    return [
        str(own)[1:].replace("  ", " ", 1).replace("\\p", "|p").replace("\\", "_") for own in record.fields
    ]


def write_records(path, records):
    if path.suffix == ".mrc":
        path.write_bytes(b"".join(own.as_marc() for own in records))
    elif path.suffix == ".xml":
        inside = b"".join(map(pymarc.record_to_xml, records))
        path.write_bytes(b'<collection xmlns="%s">%s</collection>' % (pymarc.MARC_XML_NS.encode(), inside))
    else:
        path.write_text(json.dumps([own.as_dict() for own in records], indent=1))
    return path


def read_records(path):
    if path.suffix == ".xml":
        return pymarc.parse_xml_to_array(str(path), strict=True)
    return list(
        pymarc.JSONReader(path.read_text())
        if path.suffix == ".json"
        else pymarc.MARCReader(path.read_bytes())
    )


def write_library(folder, known=150, new=12):
    """catalogue.mrc, new.mrc and subjects.ttl."""
    documents = list(simulate_documents(known + new, 0))
    uris = {label: SCHEME + label.replace(" ", "_") for one in documents for label in one.labels}
    records = [
        record(
            f"001 r{at}",
            f"245 00$a{one.text} /$cAnon.",
            *(f"650 _7$a{label}.$0{uris[label]}$2local" for label in one.labels if at < known),
        )
        for at, one in enumerate(documents)
    ]
    write_records(folder / "catalogue.mrc", records[:known])
    write_records(folder / "new.mrc", records[known:])
    concepts = (f'<{uri}> a skos:Concept; skos:prefLabel "{name}"@en .\n' for name, uri in uris.items())
    (folder / "subjects.ttl").write_text(
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n" + "".join(concepts)
    )
