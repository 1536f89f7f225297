"""The RDF terms that a vocabulary is read by: those of SKOS, and of GND's and MeSH's own ontologies.

GND's are at https://d-nb.info/standards/elementset/gnd, and MeSH's at https://hhs.github.io/meshrdf/.
"""

from wikicast.corpus.vocabulary.statements import ALTERNATIVE, NOTATION

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_DCT = "http://purl.org/dc/terms/"
_MADS = "http://www.loc.gov/mads/rdf/v1#"
_MESH = "http://id.nlm.nih.gov/mesh/vocab#"
_GND_ENTITIES = (
    "SubjectHeading",
    "Person",
    "Family",
    "CorporateBody",
    "ConferenceOrEvent",
    "PlaceOrGeographicName",
    "Work",
)


def _dnb(*names: str) -> list[str]:
    """Spell terms of the German National Library, whose URIs changed from http to https in 2019."""
    return [
        f"{scheme}://d-nb.info/standards/elementset/{name}" for scheme in ("http", "https") for name in names
    ]


# Kinds of name, ten apart: a text's rank is its kind plus the rank of its language.
PREFERRED = 0
FALLBACK = 10  # used where a language has no preferred name
LABEL_NODE = 20  # the text of a resource that stands for a name: a SKOS-XL label or a MeSH term

GND_NAMES = frozenset(_dnb(*(f"gnd#preferredNameForThe{entity}" for entity in _GND_ENTITIES)))
TEXT_PREDICATES = {
    f"{_SKOS}prefLabel": PREFERRED,
    f"{_RDFS}label": FALLBACK,
    f"{_XL}literalForm": LABEL_NODE,
    f"{_SKOS}altLabel": ALTERNATIVE,
    f"{_SKOS}hiddenLabel": ALTERNATIVE,
    f"{_SKOS}notation": NOTATION,
    f"{_MESH}prefLabel": LABEL_NODE,
    f"{_MESH}altLabel": LABEL_NODE,
    **dict.fromkeys(GND_NAMES, PREFERRED),
    **dict.fromkeys(_dnb(*(f"gnd#variantNameForThe{entity}" for entity in _GND_ENTITIES)), ALTERNATIVE),
    **dict.fromkeys(_dnb("gnd#gndIdentifier"), NOTATION),
}
_GND_BROADER = _dnb(*(f"gnd#broaderTerm{kind}" for kind in ("General", "Generic", "Instantial", "Partitive")))
_RELATED = [f"{_SKOS}related", f"{_MESH}seeAlso", *_dnb("gnd#relatedTerm")]
# The relation that each predicate gives, from its subject to its object.
FORWARD_PREDICATES = {
    f"{_RDF}type": "types",
    f"{_RDFS}subClassOf": "superclasses",
    f"{_DCT}isReplacedBy": "replaced_by",
    f"{_XL}prefLabel": "preferred_labels",
    **dict.fromkeys([f"{_XL}altLabel", f"{_XL}hiddenLabel"], "alternative_labels"),
    **dict.fromkeys([f"{_SKOS}broader", f"{_MESH}broaderDescriptor", *_GND_BROADER], "broader"),
    **dict.fromkeys(_RELATED, "related"),
    **dict.fromkeys([f"{_SKOS}inScheme", f"{_SKOS}topConceptOf"], "collections"),
    **dict.fromkeys([f"{_MADS}isMemberOfMADSCollection", *_dnb("gnd#gndSubjectCategory")], "collections"),
    **{f"{_SKOS}{kind}Match": "mappings" for kind in ("exact", "close", "broad", "narrow", "related")},
    **dict.fromkeys([f"{_MESH}concept", f"{_MESH}preferredConcept"], "mesh_concepts"),
    **dict.fromkeys([f"{_MESH}term", f"{_MESH}preferredTerm"], "mesh_terms"),
}
# Likewise, from its object to its subject.
BACKWARD_PREDICATES = {
    f"{_SKOS}narrower": "broader",
    f"{_SKOS}member": "collections",
    **dict.fromkeys(_RELATED, "related"),
    **dict.fromkeys([f"{_DCT}replaces", *_dnb("dnb#deprecatedUri")], "replaced_by"),
}
# The relation from a subject to itself that each predicate gives, if it has one of these values.
FLAG_PREDICATES = {
    f"{_OWL}deprecated": ("deprecated", ("true", "1")),
    f"{_MESH}active": ("inactive", ("false", "0")),
}
_MESH_DESCRIPTORS = "Descriptor", "TopicalDescriptor", "GeographicalDescriptor", "PublicationType", "CheckTag"
CONCEPT_CLASSES = (f"{_SKOS}Concept", *(f"{_MESH}{name}" for name in _MESH_DESCRIPTORS))
OTHER_CLASSES = (
    *(f"{_SKOS}{name}" for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    *(f"{_OWL}{name}" for name in ("Ontology", "ObjectProperty", "DatatypeProperty", "AnnotationProperty")),
    f"{_RDF}Property",
    f"{_XL}Label",
)
