"""A typed record that is kept as a JSON file."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from wikicast.io.files import StrPath, write_json


class JsonModel(BaseModel):
    """An immutable Pydantic model that is saved as a JSON file."""

    model_config = ConfigDict(frozen=True)

    def save(self, path: StrPath) -> None:
        """Write the record as JSON, atomically."""
        write_json(path, self.model_dump(mode="json"))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read and validate a record that `save` wrote."""
        return cls.model_validate_json(Path(path).read_bytes())
