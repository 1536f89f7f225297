"""A simulated corpus for the demo: short notes about a town, drawn from a word list for each label."""

import json
from collections.abc import Iterator

import numpy as np

from wikicast.corpus.documents import Document
from wikicast.io.files import StrPath, write_text

_TOPICS = {
    "Transport": "bus tram station timetable railway bridge ferry route platform ticket tunnel cycle road",
    "History": "medieval archive century charter ruins battle chronicle siege guild heritage castle mill",
    "Nature": "forest heron meadow river wetland orchid habitat beaver oak migration reserve lake trail",
    "Sport": "match league stadium coach goal rowing marathon trophy season club referee cycle trail",
    "Music": "choir concert organ festival orchestra album singer quartet rehearsal melody band hall",
    "Food": "bakery recipe market cheese harvest brewery soup orchard kitchen spice festival mill",
    "Education": "school pupil teacher library exam lecture campus scholarship classroom degree archive",
    "Architecture": "facade tower arch brick chapel restoration courtyard gable vault castle bridge hall",
    "Politics": "council mayor election budget vote petition ward committee bylaw debate charter tax",
    "Health": "clinic nurse vaccine hospital therapy patient pharmacy diet surgery ambulance ward",
    "Business": "factory startup export shop wages investor trade warehouse profit market tax brewery",
    "Weather": "storm flood frost drought forecast rainfall snow heatwave wind thunder season river",
}
_EVERYDAY = (
    "the a of in and for near with new old town people local year north south small large first last "
    "opened known built public street day week report plan group visit part area name early main"
)
_RELATED = {"History": "Architecture", "Nature": "Weather", "Politics": "Business", "Sport": "Health"}
_RELATED |= {second: first for first, second in _RELATED.items()}
# Real catalogues have wrong labels too, and the report should have some to find.
_MISLABELLED = 0.02


def _zipf(size: int) -> np.ndarray:
    weights = 1 / np.arange(2, size + 2)
    return weights / weights.sum()


def simulate_documents(count: int, seed: int) -> Iterator[Document]:
    """Generate labelled documents from a fixed topic model. 2% of them get a wrong label."""
    random = np.random.default_rng(seed)
    topics = list(_TOPICS)

    def topic() -> str:
        return topics[random.choice(len(topics), p=_zipf(len(topics)))]

    def word(about: list[str]) -> str:
        draw = random.random()
        source = (
            _TOPICS[random.choice(about)] if draw < 0.3 else _TOPICS[topic()] if draw < 0.4 else _EVERYDAY
        )
        words = source.split()
        return words[random.choice(len(words), p=_zipf(len(words)))]

    for number in range(1, count + 1):
        labels = [topic()]
        if random.random() < 0.4:
            labels.append(_RELATED.get(labels[0]) or topic())
        if random.random() < 0.15:
            labels.append(topic())
        text = " ".join(word(labels) for _ in range(random.integers(12, 45))).capitalize() + "."
        if random.random() < _MISLABELLED:
            labels = [topic()]
        yield Document(f"simulated-{number:04}", text, labels=sorted(set(labels)))


def write_simulated_corpus(train: StrPath, predict: StrPath, seed: int) -> None:
    """Write 1,000 documents to learn from and 250 to tag, all with labels."""
    lines = [
        json.dumps({"id": document.id, "text": document.text, "labels": document.labels}) + "\n"
        for document in simulate_documents(1250, seed)
    ]
    write_text(train, "".join(lines[:1000]))
    write_text(predict, "".join(lines[1000:]))
