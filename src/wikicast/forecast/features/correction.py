"""The earlier home of `BiasCorrection`, until the report imports it from the new one."""

from wikicast.forecast.herring.bias_correction import BiasCorrection as Correction

__all__ = ["Correction"]
